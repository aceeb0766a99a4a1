import type { Page } from './page.js';

export const run = {
  title: 'Rules: the run',
  about:
    "Findings about a [scenario's](../scenarios.md) readiness, steps and waivers, secrets on the machine, and the host.",
  sections: {
    'The scenario': {
      'ready-too-early': [
        'The health endpoint was healthy while the bootstrap still had work to do.',
        'Keep it out of the image and out of `write_files`, and create it in the last command.',
      ],
      'ready-after-failure': [
        'It is healthy although something in the bootstrap failed.',
        "Put `set -e` first. A failed module does not stop `runcmd`, so let a command depend on that module's work.",
      ],
      'ready-never': [
        'The bootstrap succeeded, and the endpoint is not healthy from outside. A firewall or a bind to loopback is named.',
        'Read the answer that it gave. If it only needs time, raise `within`.',
      ],
      'ready-unguarded': [
        'Neither `set -e` nor `&&` keeps the last command from running after a failure.',
        'Put `set -e` first.',
      ],
      'secret-in-log': [
        'A [known secret](../secrets.md) is in `cloud-init-output.log`, `cloud-init.log` or the journal. A warning where the secret is only guessed.',
        '`set +x` before the secret is fetched or used; send the value straight to its file.',
      ],
      'secret-in-file': [
        'A known secret is in a file that every user of the machine can read.',
        "Give the file `permissions: '0640'`, or put `umask 077` before the command that makes it.",
      ],
      'step-failed': [
        'A step failed or ran out of time, or with `twice` failed the second time.',
        'Read its output in the evidence.',
      ],
      'expect-unmet': [
        'The scenario did not fail as its [`expect`](../scenarios.md#expect-a-failure) says: it passed, or failed for another reason.',
        'See that the bootstrap stops at the fault, or mend `expect.rules`.',
      ],
      'prepare-failed': [
        'A step of `guest.prepare` failed, so no image was made.',
        "Read `prepare.log` in the run's folder.",
      ],
      'allow-unknown': [
        '`allow`, or a comment, names a rule that does not exist.',
        'Use the id that the finding suggests.',
      ],
      'allow-unused': [
        "A `{rule, at, reason}` matched nothing. It is not said where the rule had no turn: in `lint` of a boot's rule, after another error, or of a rule that depends on the backend.",
        'Remove it, or mend `at`.',
      ],
    },
    "The machine's faults": {
      'ready-unknown': [
        'The endpoint was not asked before the last command, so "too early" could not be judged.',
        'Drop `--no-trace`, and end the bootstrap with a command that always runs.',
      ],
      'host-step-not-allowed': ['The scenario has a `host` step.', 'Read it, then pass `--allow-host-steps`.'],
      'schema-unavailable': ["`lint` has no copy of cloud-init's schema.", 'Pass `--schema FILE`, or boot once.'],
      'machine-error': [
        'The host or the backend failed. The message is in its own words.',
        '`bootcheck doctor`; in a nightly job, `--retries`.',
      ],
      'guest-unsupported': [
        'This backend cannot make that kind of guest, or lacks that image.',
        'Choose another backend, `--kind` or `--image`.',
      ],
      'wrong-call': [
        "The flags or the scenario do not fit the backend that was chosen, or a secret's variable is not set. The exit code is 2.",
        'The message names it.',
      ],
      'purge-failed': ['The guest could not be removed.', '`bootcheck clean`, once the backend answers.'],
      interrupted: ['A signal ended the run before it had a verdict.', 'Run it again.'],
      'internal-error': ['A bug in bootcheck. The guest was still purged.', 'Report it, with the evidence.'],
    },
  },
} satisfies Page;
