import type { Page } from './page.js';

export const boot = {
  title: 'Rules: boot',
  about: 'Findings about [what cloud-init and your commands did](../boot.md).',
  sections: {
    'Commands and scripts': {
      'command-failed': [
        '[A command failed and nothing used its status](../boot.md#failed-commands), or it made its script fail. It is at the deepest line that you wrote, with the calls that led there. Known causes are named: no `HOME`, an apt or conffile prompt, a dpkg lock, bash syntax under `sh`.',
        'Mend it. If it may fail, add `|| true`.',
      ],
      'command-printed-error': [
        'The shell could not make a test, such as `[ $unset = a ]` or `[[` under `sh`, and took it for false. In [`explain`](../explain.md), also an error in the output that may be meant.',
        'Quote its variables, and use only what its shell has.',
      ],
      'command-failure-ignored': [
        'A command failed where that may be meant: after `set +e`; in stopping what is not there; in removing a file or reading one into a pipe, with its errors sent to `/dev/null`; or as `id`, `which` or `getent` that left a `$(...)` empty.',
        'Mend it. If it may fail, add `|| true`.',
      ],
      'command-chain-stopped': [
        'A command whose errors go to `/dev/null` stopped an `&&` list, and may have been meant as a question.',
        'Ask with `if`, or end the list with `|| exit 1`.',
      ],
      'commands-not-watched': [
        'A script was not followed, or not to its end, so a failure in it may be unseen.',
        'Allow ptrace in the guest, and kill no process that is not yours. `--no-trace` does without.',
      ],
      'script-failed': [
        'A script in another language, or one that was not followed, exited with an error.',
        'Read its output.',
      ],
      'script-syntax-error': [
        'The shell could not read the script from this line on.',
        'Mend the syntax. `runcmd` and `bootcmd` run under `/bin/sh`.',
      ],
      'script-not-started': [
        'The script has no usable `#!` line, or a module list in the config leaves out the module that runs it.',
        'Start it with `#!` and an interpreter that exists.',
      ],
      'only-in-guest': [
        "A command worked only because this guest has [what the cloud's image lacks](../images.md). It only warns where `not-in-image` would.",
        'Use the name that the finding gives.',
      ],
      'reboot-cut-off': [
        'The guest went down before the commands that follow. A warning if only the running command may be unfinished.',
        'Use `power_state`.',
      ],
    },
    'What cloud-init reports': {
      'part-ignored': [
        "cloud-init did not recognise a part's format, or its merge rule discards it.",
        'Mend its first line, its content type or its merge rule.',
      ],
      'part-dropped': [
        "A part's YAML is invalid, or its handler failed. An empty cloud-config only warns.",
        'Mend the line.',
      ],
      'include-failed': ['An `#include` could not be fetched, so none of the user-data was used.', 'Check the URL.'],
      'jinja-failed': [
        'The template did not render, so the part was skipped.',
        'Guard the name with `default`, or test with the `--cloud` that has it.',
      ],
      'jinja-missing-value': [
        'An unknown name was rendered as `CI_MISSING_JINJA_VAR/<name>`.',
        'Use a name that `cloud-init query --all` lists.',
      ],
      'schema-rejected': [
        "The guest's own schema rejects this key or value. A warning for a number as `fs_setup`'s `partition`, which works all the same.",
        'Mend it. cloud-init goes on, but reports a degraded boot.',
      ],
      'cloud-init-deprecation': ['The key or value is deprecated.', 'Use what the message suggests.'],
      'package-not-found': [
        'No apt source has this package or version. On Ubuntu, no snap of that name could be installed either.',
        'Check the name. The nearest one is suggested.',
      ],
      'package-failed': [
        'Updating, upgrading or installing packages or snaps failed.',
        "Read apt's lines in the evidence. cloud-init drops what `snap install` said, so repeat that in a kept guest.",
      ],
      'write-file-failed': [
        'A `write_files` entry failed, and those after it were not written.',
        'For an owner that does not exist yet, add `defer: true`.',
      ],
      'module-failed': ['Another module failed.', "The message has cloud-init's words."],
      'module-warning': [
        'A module warned and left something undone, as for a disk that is not attached. It fails the boot.',
        "The message has cloud-init's words.",
      ],
      'cloud-init-error': ['Any other error of cloud-init.', 'Read `cloud-init.log`.'],
      'cloud-init-warning': ['Any other warning of cloud-init. It fails the boot.', 'Read `cloud-init.log`.'],
    },
    'How the boot ended': {
      'unit-failed': [
        'A unit that the user-data writes or names failed, or keeps restarting. One that only came with a package warns.',
        'Read its journal in the evidence.',
      ],
      'unit-unfinished': [
        "A unit of the user-data's was still starting at the time-out.",
        'Use `Type=simple` for a server, or raise `--timeout`.',
      ],
      'unit-restarted': [
        'A unit failed at first, and has [stayed up](../audit.md) since it was started again.',
        'Start it after what it needs.',
      ],
      'unit-ended': [
        'A service exited, though its `Restart=` says that it is to keep running.',
        'Keep it in the foreground, or use `Type=forking`.',
      ],
      'boot-timeout': [
        'The boot did not finish in time. The finding is at what was running.',
        'Start a server as a unit, or raise `--timeout`.',
      ],
      'logs-incomplete': [
        "The logs given to [`explain`](../explain.md) stop before the boot's end, or begin after the first boot. Exit 3; beside an error it only warns.",
        'Give all of the logs.',
      ],
      'over-budget': [
        "The bootstrap took longer than the scenario's `budget`.",
        'Move the slowest step into the image.',
      ],
      'guest-powered-off': [
        'The guest went off, so no check could run. Through `power_state` it only warns, if the logs can still be read.',
        'Test with `mode: reboot`.',
      ],
      'cloud-init-died': [
        'cloud-init was killed or stopped before its end.',
        'Do not kill Python or stop cloud-init from a script.',
      ],
      'python-broken': [
        '`/usr/bin/python3` no longer runs. cloud-init and the checks need it.',
        'Install another Python beside it.',
      ],
      'kernel-panic': [
        "A VM's console shows that its kernel panicked. The line is the one that changed the kernel's command line or files, or else the one that was running.",
        'Undo that change. `console.log` has the whole boot.',
      ],
      'emergency-mode': [
        "A VM's console shows that the boot stopped in emergency mode, as after a bad line in /etc/fstab.",
        'Mend the line, and add `nofail`.',
      ],
      'disk-full': [
        'Less than 1 MiB is free on `/`, or where cloud-init keeps its state and logs.',
        'Write less, or raise `guest.disk`.',
      ],
      'locked-out': [
        'A firewall, an sshd setting or a broken network keeps Multipass out of the guest. The run is not retried.',
        'Keep port 22 open to `ubuntu`, or test on LXD or Incus.',
      ],
      'cloud-init-disabled': [
        'Disabled in the image, the exit code is 3. Disabled by the user-data, it fails if stages were skipped, and warns otherwise.',
        'Remove `/etc/cloud/cloud-init.disabled`, or create it last.',
      ],
    },
    "The machine's faults": {
      'needs-vm': [
        "The config needs swap, a kernel module or setting, a disk or a mount, and the guest is a container; or it needs a data disk, and the guest is Multipass's.",
        'Use [`--driver qemu`](../qemu.md), or accept it with `allow: [needs-vm]`.',
      ],
      'guest-lacks': [
        "A step failed for want of a program, package, unit, account, path or module that [the cloud's image has](../images.md) and this guest's does not, or of a package that only the cloud's archive may have.",
        'Boot the image that the finding names, or `allow` it.',
      ],
      'no-route': [
        'The bootstrap [asked for a host](../blame.md) that the guest cannot reach.',
        'Add the mock that the fix shows, or use a driver with a route out. Allow it if the config does without.',
      ],
      'mirror-unreachable': [
        "A package manager failed, and the image's own mirror does not answer either.",
        "Mend the guest's network, or set `guest.proxy`.",
      ],
      'image-lacks-cloud-init': ['The image has no cloud-init, or one that does not run.', 'Use a cloud image.'],
      'image-not-generalised': [
        'The image holds the state of an earlier instance. It only warns if the new user-data was used all the same.',
        "End the image's build with `cloud-init clean --logs --machine-id`.",
      ],
      'wrong-datasource': [
        'cloud-init used another datasource than the cloud under test, or found none on a real machine.',
        "Look for `datasource_list` in the image's `/etc/cloud`.",
      ],
      'user-data-changed': [
        "The guest's user-data has another SHA-256 than the payload, or a real machine's differs from `--source`. It only warns if the guest's copy is gone.",
        'Look for another seed in the image, or user-data in a profile.',
      ],
    },
  },
} satisfies Page;
