import type { Page } from './page.js';

export const deployment = {
  title: 'Rules: extensions and provisioners',
  about:
    'Findings about [what Terraform runs beside cloud-init](../deployment.md). A command that fails there is `command-failed`, and a failed upload, `local-exec` or Ansible task is `step-failed`.',
  sections: {
    Rules: {
      'settings-refused': [
        'The extension, the provider or Terraform would refuse these settings, or run nothing for them.',
        'Follow the fix.',
      ],
      'deployment-not-checked': [
        'An extension, a provisioner or a probe cannot be rehearsed, or may not run on your machine.',
        'Give the value that it lacks, or pass `--allow-host-steps`.',
      ],
      'root-login-refused': [
        'A provisioner logs in as root, which the stock images of Azure and EC2 refuse.',
        "Name the image's own user, and use sudo.",
      ],
      'step-not-started': [
        'Its user does not exist, sshd is not on its port, its script cannot be saved, or the server refuses its file.',
        'The message says which.',
      ],
      'step-download-failed': [
        'The guest cannot fetch one of its files, so it was not run. The exit code is 3.',
        'Add the mock that the fix shows.',
      ],
      'step-races': [
        'It [needs what cloud-init may still be making](../deployment.md#races), and does not wait.',
        'Begin with `cloud-init status --wait`.',
      ],
      'step-job-ended': [
        'A background job of a `remote-exec` is killed when its connection closes.',
        'Make it a unit.',
      ],
    },
  },
} satisfies Page;
