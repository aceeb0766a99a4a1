import type { Page } from './page.js';

export const audit = {
  title: 'Rules: audit',
  about: 'Findings about [the machine that the boot left](../audit.md).',
  sections: {
    Rules: {
      'file-rejected': [
        'The program that owns a changed file does not accept it, or it is not the JSON, YAML, TOML or binary apt key that its name says.',
        'Mend what the evidence names.',
      ],
      'setting-ignored': ['The owner passes over a part of the file, such as an unknown key.', 'Mend the key.'],
      'file-not-read': [
        'The owner skips the file because of its name. It only warns where something else may use the file, or no link enables it.',
        'Rename or link it.',
      ],
      'not-in-effect': [
        'The live value is not the one that was written. A sysctl only warns, since the next boot applies it.',
        'Follow the fix: it depends on the setting.',
      ],
      'service-stale': [
        'A service is still running as it was before its unit or configuration changed. For a file that your own program may watch, it only warns.',
        'Use `restart`, not `start`, after the change.',
      ],
      'unit-not-started': [
        'A unit was enabled and never started. For a oneshot job it only warns.',
        'Use `systemctl enable --now`.',
      ],
      'file-overwritten': [
        'A package or a module replaced a file that you had written.',
        'Write it later, as with `defer: true`.',
      ],
      'home-not-owned': [
        'A home folder, or a new hidden folder in it, belongs to root.',
        'Make it as its user, or `chown` it.',
      ],
      'login-refused': [
        'sshd refuses a key, or the session cannot run a command. It only warns for an expired password, or where another key gets in.',
        "Read sshd's words in the evidence.",
      ],
      'sudo-refused': [
        "An account's sudo rule asks for a password that it lacks, or was taken back. It only warns where the rule is not yours.",
        'Add `NOPASSWD:`, or a password.',
      ],
      'ssh-unreachable': [
        'sshd cannot be reached from outside. It only warns if sshd was stopped or removed, or if nobody has a key.',
        'Open the port and restart sshd, or `allow` it.',
      ],
      'not-kept-at-reboot': [
        'Nothing would bring this live state back after a reboot.',
        'Save it, or set it from `bootcmd`.',
      ],
      'lost-at-reboot': ['A real reboot lost it.', 'The same.'],
      'not-audited': ['A question could not be put to the guest.', 'The evidence has the cause.'],
    },
  },
} satisfies Page;
