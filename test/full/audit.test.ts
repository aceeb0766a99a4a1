import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { probeFile } from '../../harness/agent/guest-files.js';
import { expectLabels, machineConfig } from '../support/boot/real-audits.js';
import { config, runUserData } from '../support/boot/real-boots.js';

const unit = (name: string, lines: string) =>
  `  - {path: /etc/systemd/system/${name}.service, content: ${JSON.stringify(`[Service]\n${lines}\n[Install]\nWantedBy=multi-user.target\n`)}}`;

describe.concurrent.each([
  ['on Debian 12', ['--image', 'debian-12']],
  ['through the wrapper', ['--delivery', 'wrapper']],
  ['as EC2', ['--cloud', 'ec2']],
])('%s', (_, flags) => {
  test('the faults are found', () => expectLabels(machineConfig('faults'), flags));
  test('the sound machine survives a reboot', () => expectLabels(machineConfig('sound'), [...flags, '--reboot']));
});

test.concurrent('a sound machine gets no finding without the trace', () =>
  expectLabels(machineConfig('sound'), ['--no-trace']));

test.concurrent('what --reboot loses is an error', async () => {
  expect((await expectLabels(machineConfig('rebooted'), ['--reboot'])).exitCode).toBe(1);
});

describe.concurrent('a file that lies deep, or outside the searched folders', () => {
  const text = String.raw`#!/bin/bash
DEEP=/opt/acme/app/current/conf/live OTHER=/data/acme/conf
mkdir -p $DEEP $OTHER
echo '{"a": 1,}' > "$DEEP/one.json" # error file-rejected
echo '{"b": 1,}' > "$OTHER/two.json" # error file-rejected
cd $OTHER
echo '{"c": 1,}' | tee three.json # error file-rejected
for name in four; do echo '{"d": 1,}' > $name.json; done # error file-rejected
python3 -c 'import sys; open("/opt/acme/app/current/conf/" + sys.argv[1], "w").write("{\"e\": 1,}")' five.json # error file-rejected
`;
  test('is audited', () => expectLabels(text));
  test('gets no word if it is sound', async () => {
    const { notes } = await expectLabels(text.replaceAll(',}', '}').replace(/ # error.*/g, ''));
    expect(notes.join()).not.toContain('not checked');
  });
});

describe.concurrent("an apt key in text under a binary one's name, which only apt 3 reads", () => {
  const script = (label: string) => `#!/bin/sh
curl -fsS https://apt.example/gpg -o /usr/share/keyrings/vendor.gpg${label}
curl -fsS https://apt.example/gpg -o /usr/share/keyrings/other.asc
curl -fsS https://apt.example/gpg -o /usr/share/keyrings/unused.gpg
echo 'deb [signed-by=/usr/share/keyrings/vendor.gpg] https://apt.example stable main' >/etc/apt/sources.list.d/a.list
echo 'deb [signed-by=/usr/share/keyrings/other.asc] https://apt.example next main' >/etc/apt/sources.list.d/b.list
`;
  const keys = { mocks: { apt: { 'https://apt.example': { key_url: 'https://apt.example/gpg' } } } };
  test('fails for Ubuntu 24.04', () => expectLabels(script(' # error file-rejected'), [], keys));
  test('passes for Debian 13', () => expectLabels(`${script('')}apt-get update\n`, ['--image', 'debian-13'], keys));
  test("is refused by Debian 12's own apt", () => {
    const text = `${script(' # error file-rejected')}apt-get update # error command-failed\n`;
    return expectLabels(text, ['--image', 'debian-12'], keys);
  });
});

describe.concurrent('the real owners', () => {
  const text = readFileSync(join(import.meta.dirname, 'fixtures/owners.yaml'), 'utf8');
  const flags = ['--timeout', '15m'];
  // sshd is not restarted, since it would not come back.
  const keys = { allow: ['service-stale'] };
  test('reject what is wrong', () => expectLabels(text, flags, keys), 1_200_000);
  test('accept the rest', () => expectLabels(text.replace(/^.* # (error|warning) .*\n/gm, ''), flags, keys), 1_200_000);
});

describe.concurrent('staying up', () => {
  test('by default a death after seven seconds is seen', () =>
    expectLabels(
      config(
        'write_files:',
        `${unit('app', 'ExecStart=/usr/bin/timeout 7 sleep 99')} # error unit-failed`,
        'runcmd: [systemctl enable --now app]',
      ),
      [],
      { settle: undefined },
    ));

  test('a job that never ends is named at the time-out', () =>
    expectLabels(
      config(
        'write_files:',
        `${unit('job', 'Type=oneshot\nExecStart=/bin/sleep 1000')} # error unit-unfinished`,
        'runcmd: [systemctl enable --now --no-block job]',
      ),
      ['--timeout', '60s'],
    ));

  test('stable_for sees a later death', async () => {
    const text = config(
      'write_files:',
      unit('app', 'ExecStart=/bin/sleep 999'),
      'runcmd: [systemctl enable --now app]',
    );
    const checks = [
      { command: 'systemd-run --on-active=5 --timer-property=AccuracySec=1 systemctl restart app', exit: 0 },
      { service: 'app', stable_for: '60s' },
    ];
    const { findings } = await runUserData(text, [], { checks });
    expect(findings).toMatchObject([{ rule: 'check-failed', message: expect.stringContaining('to stay up for 60s') }]);
  });
});

describe.concurrent('from outside', () => {
  const serving = (address: string, ...commands: string[]) =>
    config(
      'packages: [nftables]',
      'write_files:',
      unit('web', `ExecStart=/usr/bin/python3 -m http.server -b ${address} 8000`),
      'runcmd:',
      ...['set -e', ...commands, 'systemctl enable --now web'].map((command) => `  - ${command}`),
    );
  const firewall = (rule: string, label = '') => [
    `echo 'table inet own { chain in { type filter hook input priority 0; policy drop; iif lo accept; ct state established accept; ${rule}; }; }' > /etc/nftables.conf`,
    `systemctl enable --now nftables${label}`,
  ];
  const ready = { http: ':8000/', within: '5s' };

  test('a firewall shuts out the probe and SSH', () =>
    expectLabels(
      serving('0.0.0.0', ...firewall('tcp dport 443 accept', ' # error ready-never, warning ssh-unreachable')),
      [],
      { ready },
    ));

  test("a firewall that admits only the config's own network is sound, and keeps a stranger out", () =>
    expectLabels(serving('0.0.0.0', ...firewall('ip saddr 10.20.0.0/16 accept')), [], {
      ready,
      checks: [
        { port: 8000, from: 'outside', reachable: false },
        { port: 8000, from: '10.20.1.1', reachable: true },
      ],
    }));

  test('a bind to loopback counts', async () => {
    const checks = [
      { http: ':8000/', status: 200 },
      { http: ':8000/', from: 'outside', status: 200 },
      { port: 8000, from: 'outside', listening: true },
    ];
    const run = await runUserData(serving('127.0.0.1'), [], { ready, checks });
    expect(run.findings.map(({ message }) => message)).toEqual([
      expect.stringContaining('listens on loopback alone'),
      expect.stringContaining('Connection refused'),
      expect.stringContaining('bound to another address'),
    ]);
  });
});

test('a probe from outside loses no packet in a busy guest', async () => {
  const knocks = `import os, socket, struct, outside
server = socket.create_server(("", 2222), backlog=500)
for _ in range(6):
    if os.fork() == 0:
        while os.getppid() == os.getpgrp(): pass
        os._exit(0)
resent = 0
for _ in range(200):
    with outside.connection(2222, [], 5) as handle:
        # tcpi_total_retrans
        resent += struct.unpack_from("100xI", handle.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 104))[0]
print("resent", resent)
`;
  const files = { 'knocks.py': knocks, 'outside.py': probeFile('outside') };
  const write_files = Object.entries(files).map(([name, text]) => ({
    path: `/root/${name}`,
    encoding: 'b64',
    content: Buffer.from(text).toString('base64'),
  }));
  const checks = [{ command: 'exec python3 /root/knocks.py', stdout: { contains: 'resent 0\n' }, timeout: '4m' }];
  expect((await runUserData(config(JSON.stringify({ write_files })), [], { checks })).verdict).toEqual([]);
});

test.concurrent('a file that keeps an old time is judged, and a file that only gets a new owner is not', () =>
  expectLabels(
    config(
      'runcmd:',
      '  - mkdir -p /tmp/t/etc/sudoers.d /tmp/t/opt/app /tmp/ssh && cd /tmp/t',
      '  - cp /etc/shells etc/sudoers.d/ops && chmod 440 etc/sudoers.d/ops && cp /etc/shells opt/app/vendored.txt',
      '  - tar --mtime=2020-01-01 -cf /tmp/t.tar etc/sudoers.d/ops opt/app',
      '  - tar -C / -xf /tmp/t.tar # error file-rejected',
      '  - sleep 0.1 && chown -R root /etc/sudoers.d /etc/systemd && cp -a /etc/systemd /etc/systemd.orig',
      '  - sed s/^#Port/Port/ /etc/ssh/sshd_config > /tmp/ssh/sshd_config && touch -d 2020-01-01 /tmp/ssh/*',
      '  - cp -a /tmp/ssh/. /etc/ssh/ # error service-stale',
    ),
  ));
