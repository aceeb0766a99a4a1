import type { Page } from './page.js';

export const delivery = {
  title: 'Rules: native delivery',
  about: 'Findings about what Multipass changes with [`--delivery native`](../drivers.md#how-the-user-data-gets-in).',
  sections: {
    Rules: {
      'native-refused': [
        'Multipass cannot carry this: a script, MIME, gzip, an archive, invalid YAML, more than 3 MiB, a jinja template, `users` that is not a list, a command that reboots, or a cloud other than `nocloud`.',
        'Leave out `--delivery native`.',
      ],
      'native-value-changed': [
        'A string loses its quotes and means something else: the mode `"644"` becomes 1204, `"yes"` becomes `True`, `"1.10"` becomes `1.1`. If the boot or a check then fails, the outcome is `errored`, not `failed`.',
        'Write `!!str 644`.',
      ],
      'native-quotes-dropped': [
        'A string such as `"0644"` loses its quotes and keeps its meaning. cloud-init\'s schema warning for that boot is not reported.',
        'Write `!!str 0644`.',
      ],
      'native-header-added': [
        'Multipass adds a missing `#cloud-config`, so a file that a cloud ignores runs here.',
        'Make it the first line.',
      ],
      'native-list-extended': [
        'Multipass appends `default` to `users`, its key to `ssh_authorized_keys`, or `pollinate` to `packages`. A config that needs `ubuntu` without making it passes here and fails on a cloud.',
        'Leave out `--delivery native`.',
      ],
      'native-power-state': [
        'Multipass can miss the end of cloud-init just before `power_state` acts, and then loses sight of the guest.',
        'Leave out `--delivery native`.',
      ],
    },
  },
} satisfies Page;
