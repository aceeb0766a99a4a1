// Times the same 200 checks on one guest with bootcheck, goss and testinfra: node bench/checks.mjs [rounds]
// It needs a running LXD sandbox whose archive has goss, and installs python3-testinfra on the host if that is missing.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { bootcheck, median, printTarget, sandbox, scratch } from '../scripts/measuring.mjs';

const ROUNDS = Number(process.argv[2] ?? 5);
const PORTS = [8001, 8002, 8003, 8004, 8005];
const CONFIG = `#cloud-config
package_update: true
packages: [nginx, goss]
write_files:
  - path: /etc/nginx/conf.d/bench.conf
    content: 'server { ${PORTS.map((port) => `listen ${port};`).join(' ')} return 200 ok; }'
`;

// For each kind: how many, a command that lists subjects in the guest, and one check in the words of each tool.
const KINDS = [
  {
    count: 80,
    list: "find /etc /usr/share -type f -perm 644 -user root -size -20k -regex '[-a-z0-9/._]*' | xargs grep -lI the",
    bootcheck: (file) => ({ file, mode: '0644', owner: 'root', content: { contains: 'the' } }),
    goss: (file) => ['file', file, { exists: true, mode: '0644', owner: 'root', contents: ['the'] }],
    testinfra: (file) => `(f := host.file('${file}')).mode == 0o644 and f.user == 'root' and b'the' in f.content`,
  },
  {
    count: 40,
    list: "dpkg-query -W -f '${Package}\\n'",
    bootcheck: (name) => ({ package: name, installed: true }),
    goss: (name) => ['package', name, { installed: true }],
    testinfra: (name) => `host.package('${name}').is_installed`,
  },
  {
    count: 15,
    list: 'cut -d: -f1 /etc/passwd',
    bootcheck: (user) => ({ user, exists: true }),
    goss: (user) => ['user', user, { exists: true }],
    testinfra: (user) => `host.user('${user}').exists`,
  },
  {
    count: 20,
    list: 'cut -d: -f1 /etc/group',
    bootcheck: (group) => ({ group, exists: true }),
    goss: (group) => ['group', group, { exists: true }],
    testinfra: (group) => `host.group('${group}').exists`,
  },
  {
    count: 10,
    // Some of systemd's own services end when they have been idle for a while.
    list: "systemctl list-units -t service --state=active --plain --no-legend | grep -oP '^(?!.*(named|dated))[a-z-]+(?=\\.)'",
    bootcheck: (service) => ({ service, active: true }),
    goss: (service) => ['service', service, { running: true }],
    testinfra: (service) => `host.service('${service}').is_running`,
  },
  {
    count: 10,
    list: 'seq 10',
    bootcheck: (n) => ({ command: `expr ${n} + 0`, exit: 0, stdout: { contains: n } }),
    goss: (n) => ['command', `expr ${n} + 0`, { 'exit-status': 0, stdout: [n] }],
    testinfra: (n) => `'${n}' in host.check_output('expr ${n} + 0')`,
  },
  {
    count: 10,
    list: "sysctl -a 2>/dev/null | sed -n 's/^\\(net.ipv4[a-z0-9._]*\\) = 0$/\\1/p'",
    bootcheck: (sysctl) => ({ sysctl, value: 0 }),
    goss: (name) => ['kernel-param', name, { value: '0' }],
    testinfra: (name) => `host.sysctl('${name}') == 0`,
  },
  {
    count: 5,
    list: `printf '%s\\n' ${PORTS.join(' ')}`,
    bootcheck: (port) => ({ port, listening: true }),
    goss: (port) => ['port', `tcp:${port}`, { listening: true }],
    testinfra: (port) => `host.socket('tcp://0.0.0.0:${port}').is_listening`,
  },
  {
    count: 5,
    list: `printf 'http://127.0.0.1:%s/\\n' ${PORTS.join(' ')}`,
    bootcheck: (http) => ({ http, status: 200, body: { contains: 'ok' } }),
    goss: (url) => ['http', url, { status: 200, body: ['ok'] }],
    testinfra: (url) => `'ok' in host.check_output('curl -fsS --noproxy 127.0.0.1 ${url}')`,
  },
  {
    count: 5,
    list: "printf '%s\\n' systemd systemd-journal systemd-network dbus-daemon nginx",
    bootcheck: (name) => ({ process: name, running: true }),
    goss: (name) => ['process', name, { running: true }],
    testinfra: (name) => `host.process.filter(comm='${name}')`,
  },
];

const folder = scratch({ 'config.yaml': CONFIG });
const here = { cwd: folder, env: { BOOTCHECK_STATE_DIR: join(folder, 'state') } };
const { client, env } = await sandbox();

function writeScenario(checks) {
  writeFileSync(join(folder, 'scenario.yaml'), stringify({ user_data: 'config.yaml', config_checks: false, checks }));
}

async function installTestinfra() {
  if (!(await execa('/usr/bin/python3', ['-c', 'import pytest, testinfra'], { reject: false })).failed) return;
  const install = ['-o', 'DPkg::Lock::Timeout=300', 'install', '-y', 'python3-testinfra', 'python3-pytest'];
  await execa('apt-get', install, { env: { DEBIAN_FRONTEND: 'noninteractive' } });
}

async function writeChecks(guest) {
  const subjects = [];
  for (const kind of KINDS) {
    const { stdout } = await client(['exec', guest, '--', 'sh', '-c', `${kind.list} | head -n ${kind.count}`]);
    subjects.push(...stdout.split('\n').map((subject) => ({ kind, subject })));
  }
  if (subjects.length !== 200) throw new Error(`the guest gave ${subjects.length} subjects, not 200`);

  writeScenario(subjects.map(({ kind, subject }) => kind.bootcheck(subject)));
  const gossfile = {};
  for (const [type, key, check] of subjects.map(({ kind, subject }) => kind.goss(subject))) {
    gossfile[type] = { ...gossfile[type], [key]: check };
  }
  await client(['exec', guest, '--', 'tee', '/root/goss.yaml'], { input: stringify(gossfile) });
  const tests = subjects.map(({ kind, subject }, n) => `def test_${n}(host):\n    assert ${kind.testinfra(subject)}\n`);
  writeFileSync(join(folder, 'test_guest.py'), tests.join('\n'));
}

/** Each tool exits non-zero unless all its checks pass, which ends the benchmark. */
async function measure(guest) {
  const seconds = { checks: [], bootcheck: [], goss: [], testinfra: [] };
  const time = async (tool, run) => {
    const { durationMs, stdout } = await run;
    seconds[tool].push(durationMs / 1000);
    return stdout;
  };
  const goss = ['exec', guest, '--', 'goss', '--gossfile', '/root/goss.yaml', 'validate'];
  const pytest = ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', `--hosts=lxc://${guest}`];
  for (let round = 0; round < ROUNDS; round++) {
    const [result] = JSON.parse(
      await time('bootcheck', bootcheck(['verify', guest, '--json'], { ...here, reject: true })),
    ).results;
    if (result.checks.filter(({ outcome }) => outcome === 'passed').length !== 200)
      throw new Error('checks are missing');
    seconds.checks.push(result.seconds.checks);
    await time('goss', client(goss));
    // testinfra takes so long that its noise hardly matters.
    if (round === 0) await time('testinfra', execa('/usr/bin/python3', pytest, { cwd: folder, env, stdin: 'ignore' }));
  }
  return Object.fromEntries(Object.entries(seconds).map(([tool, all]) => [tool, median(all)]));
}

await installTestinfra();
writeScenario([]);
const booted = await bootcheck(['run', '--keep', 'always', '--json'], here);
const guest = JSON.parse(booted.stdout).results[0].guest;
try {
  if (booted.failed) throw booted;
  await writeChecks(guest.name);
  const { checks, bootcheck: verify, goss, testinfra } = await measure(guest.name);
  const row = (what, own) =>
    `| ${what} | ${own.toFixed(2)} | ${(own / goss).toFixed(2)} | ${(testinfra / own).toFixed(1)} |`;
  console.log(
    `200 checks in a ${guest.driver} ${guest.kind}, ${guest.os}; medians of ${ROUNDS} rounds, testinfra once\n`,
  );
  console.log('| tool | seconds | times as long as goss | times as fast as testinfra |\n| --- | --- | --- | --- |');
  console.log(row("bootcheck, a run's checks", checks));
  console.log(row('`bootcheck verify`, the whole command', verify));
  console.log(row('`lxc exec -- goss validate`', goss));
  console.log(row('`pytest --hosts=lxc://`', testinfra));
  printTarget('200 checks over goss in the guest', checks / goss, 1);
} finally {
  if (guest?.kept) await client(['delete', '--force', guest.name]);
}
