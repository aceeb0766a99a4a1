import type { Page } from './page.js';

export const checks = {
  title: 'Rules: checks',
  about: 'Findings about [checks](../checks.md).',
  sections: {
    Rules: {
      'check-failed': [
        "The guest is not as a check in the scenario says. The finding is at the check's line.",
        'Compare the expected and the actual value, and read the evidence. If the guest only needs time, add `within`.',
      ],
      'config-check-failed': [
        "A package, file, user, group, key, host name or time zone that the config asks for is not there, and nothing that the config ran could have removed it. The finding is at the config's line.",
        'Look for a boot finding that explains it. Otherwise cloud-init ignored the entry: it leaves the groups of an existing user alone, and runs only the modules in its module lists. `config_checks: false` turns these checks off.',
      ],
      'check-errored': [
        'The question could not be answered: the guest went down, a system tool failed, no name server replied, or a text is past the limits. The exit code is 3.',
        'The message gives the cause. For a large file, check `sha256` or use a `command` with `grep`.',
      ],
    },
  },
} satisfies Page;
