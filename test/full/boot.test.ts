// Boots that end in the less usual ways.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cloudInitSetting } from '../../harness/agent/overlay.js';
import { excuseFindings } from '../../harness/results/blame.js';
import { brief } from '../support/boot/judging.js';
import {
  config,
  expectProcessesFollowed,
  NOISY_IMAGE,
  observeInImage,
  runcmd,
  runUserData,
} from '../support/boot/real-boots.js';
import { bootcheck } from '../support/cli.js';
import { folderWith } from '../support/files.js';

const COUNT_BOOTS = 'bootcmd: [echo up >> /root/boots]';
const BOOTED_TWICE = { checks: [{ file: '/root/boots', content: 'up\nup\n' }] };

describe.concurrent('a reboot that cuts nothing off is followed', () => {
  test.each([
    ['the last command', 'runcmd: [touch /done, reboot]'],
    ['a background job', 'runcmd: ["(sleep 3; reboot) &", touch /done]'],
    ['a timer', 'runcmd: [systemd-run --on-active=3 --timer-property=AccuracySec=1 systemctl reboot, touch /done]'],
    [
      'an upgrade',
      'write_files: [{path: /run/reboot-required}]\npackages: [bash]\npackage_reboot_if_required: true\nruncmd: [touch /done]',
    ],
  ])('from %s', async (_, lines) => {
    const { verdict, outcome } = await runUserData(config(COUNT_BOOTS, lines), [], {
      checks: [...BOOTED_TWICE.checks, { file: '/done', exists: true }],
    });
    expect([outcome, ...verdict]).toEqual(['passed']);
  });
});

test.concurrent.each([
  ['an empty config', '#cloud-config\n', [], ['warning part-dropped:1']],
  ['a deprecated key', config('apt_update: false'), [], ['warning cloud-init-deprecation:2']],
  ['a shutdown long after the time-out', runcmd('shutdown -h +60'), [], []],
  ['a power_state whose condition is false', config('power_state: {mode: poweroff, condition: "false"}'), [], []],
  ['a power_state that powers off', config('power_state: {mode: poweroff}'), [], ['warning guest-powered-off:2']],
  [
    'disabling cloud-init at the end',
    runcmd('touch /etc/cloud/cloud-init.disabled'),
    [],
    ['warning cloud-init-disabled:3'],
  ],
  [
    'disabling cloud-init early',
    config('bootcmd: [touch /etc/cloud/cloud-init.disabled]'),
    [],
    ['error cloud-init-disabled:2'],
  ],
  ['wiping the user-data', runcmd('shred -u /var/lib/cloud/instance/user-data.txt'), [], []],
  ['removing Python', runcmd('rm /usr/bin/python3'), [], ['error python-broken:3']],
  ['removing Python and rebooting', runcmd('rm /usr/bin/python3', 'reboot'), [], ['error python-broken:3']],
  ['ending cloud-init', runcmd('kill $PPID; sleep 2'), [], ['error cloud-init-died:3']],
  ['a failing boothook', '#cloud-boothook\n#!/bin/sh\nls /missing\ntrue\n', [], ['error command-failed:3']],
  ['an #include that is not there', '#include\nfile:///missing\n', [], ['error include-failed:2']],
  [
    'a mount of a disk',
    config('mounts:', '  - [/dev/sdb, /data, ext4, "defaults,nofail"]'),
    [],
    ['machine needs-vm:3'],
  ],
  ['a daemon that may not set the clock', config('ntp: {enabled: true}'), [], ['machine needs-vm:2']],
  ['a hidden failure, untraced', runcmd('ls /missing', 'true'), ['--no-trace'], []],
  ['a last command that fails, untraced', runcmd('true', 'ls /missing'), ['--no-trace'], ['error script-failed:4']],
  ['a reboot, untraced', runcmd('reboot', 'touch /two'), ['--no-trace'], ['error reboot-cut-off:3']],
])('%s', async (_, text, flags, expected) => {
  expect((await runUserData(text, flags)).verdict).toEqual(expected);
});

test.concurrent("with an #include, its failures are the user-data's, and the image's are not", async () => {
  const including = (content: string) =>
    observeInImage('#include\nfile:///etc/more.yaml\n', [...NOISY_IMAGE, { path: '/etc/more.yaml', content }]);
  const sound = await including(runcmd('touch /done'));
  expect(sound.findings).toEqual([]);
  for (const trouble of ['Mars/Olympus', 'bootcmd', 'vendor.sh']) expect(sound.background.join()).toContain(trouble);
  const script = '{path: /var/lib/cloud/scripts/per-boot/own.sh, permissions: "0755", content: "#!/bin/sh\\nls /no"}';
  const { findings } = await including(config('timezone: Venus/Maat', `write_files: [${script}]`));
  expect(findings.map(({ message }) => /Venus|ls \/no/.exec(message)?.[0])).toEqual(['Venus', 'ls /no']);
});

test.concurrent('a refusal that comes too late to be seen is not held against the config', async () => {
  const late = (code: string) => `python3 -c 'import os; [os.getppid() for _ in range(2000)]; ${code}'`;
  const { verdict, notes } = await runUserData(
    runcmd(
      late('os._exit(1)'),
      `sudo -u nobody ${late('os.chown("/etc/shells", 1, 1)')}`,
      'ls /missing',
      late('os.mknod("/root/disk", 0o60600, os.makedev(8, 0))'),
      late('open("/proc/sys/vm/swappiness", "w")'),
      late('print(1)'),
    ),
  );
  expect(verdict.sort()).toEqual([
    ...[3, 4, 5].map((line) => `error command-failed:${line}`),
    'machine needs-vm:6',
    'machine needs-vm:7',
  ]);
  expect(notes.filter((note) => note.includes('not checked'))).toEqual([
    expect.stringContaining('user-data:3 a system call'),
  ]);
});

test.concurrent('a full disk', async () => {
  // A small disk of its own, since the sandbox's pool is shared.
  const small = [
    'cp -a /var/lib/cloud/data /run/data',
    'mount -t tmpfs -o size=2M small /var/lib/cloud/data',
    'cp -a /run/data/. /var/lib/cloud/data',
  ];
  const { exitCode, verdict, log } = await runUserData(
    runcmd(...small, 'cat /dev/zero > /var/lib/cloud/data/fill', 'true'),
  );
  expect([exitCode, ...verdict]).toEqual([1, 'error disk-full:6']);
  expect(log('cloud-init-output.log')).toContain('No space left');
});

describe.concurrent('an image', () => {
  const OLD = '/var/lib/cloud/instances/old';
  test.each([
    ['with cloud-init disabled', [{ path: '/etc/cloud/cloud-init.disabled', content: '' }], 'cloud-init-disabled'],
    ['with another datasource', [cloudInitSetting('zz', 'datasource_list: [ LXD ]\n')], 'wrong-datasource'],
    [
      'with a seed of its own',
      [{ path: '/var/lib/cloud/seed/nocloud/user-data', content: config('{}') }],
      'user-data-changed',
    ],
    ['with the state of an earlier instance', [{ path: `${OLD}/boot-finished`, content: '' }], 'image-not-generalised'],
    ['without cloud-init', [{ path: '/usr/bin/cloud-init', content: '', mode: 0o644 }], 'image-lacks-cloud-init'],
  ])('%s is diagnosed', async (_, files, rule) => {
    expect(brief((await observeInImage(runcmd('true'), files)).findings)).toEqual([`machine ${rule}`]);
  });

  test('whose mirror is down excuses a failed download', async () => {
    const down = {
      path: '/etc/apt/apt.conf.d/zz-down',
      content:
        'Acquire::http::Proxy "http://127.0.0.1:9";\nAcquire::https::Proxy "http://127.0.0.1:9";\nAcquire::Retries "0";\n',
    };
    const { findings } = await observeInImage(config('packages: [tree]', 'runcmd: [tree /etc]'), [down]);
    expect(brief(excuseFindings(findings))).toEqual([
      'machine mirror-unreachable',
      'machine package-failed:2',
      'machine command-failed:3',
    ]);
  });
});

test('200 MB of output take little memory, and the log says where it was cut', async () => {
  const cwd = folderWith({
    'user-data': runcmd('yes $(printf %020000d 0) | head -c 200000000; echo', 'ls /missing'),
    'peak.cjs':
      "process.on('exit', () => require('node:fs').appendFileSync('peak', `${process.resourceUsage().maxRSS}\\n`));",
  });
  const { exitCode, stdout } = await bootcheck(['run', 'user-data', '--follow'], {
    cwd,
    env: { NODE_OPTIONS: `--require ${cwd}/peak.cjs` },
  });
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining("cannot access '/missing'")]);
  expect(Math.max(...readFileSync(join(cwd, 'peak'), 'utf8').split('\n').map(Number)) / 1024).toBeLessThan(300);
  const log = readFileSync(join(cwd, 'rendered/user-data/latest/cloud-init-output.log'), 'utf8');
  expect(log).toMatch(/\n\[bootcheck: cut here, at byte \d+: 19\d{7} of 200\d{6} bytes left out\]\n/);
  expect(log).toContain("cannot access '/missing'");
});

test.concurrent("processes are followed through the wrapper's delivery", () =>
  expectProcessesFollowed(['--delivery', 'wrapper']));

test.concurrent('a script that kills the follower goes on, and the next is followed again', async () => {
  const killer = 'kill -9 $(sed -n "s/^TracerPid:.//p" /proc/$$/status); sleep 0.2; touch /went-on';
  const text = config(`bootcmd: [${JSON.stringify(killer)}]`, 'runcmd: [ls /went-on, ls /missing, "true"]');
  expect((await runUserData(text)).verdict).toEqual(['error command-failed:3', 'warning commands-not-watched:2']);
});
