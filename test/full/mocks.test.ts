import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { boot, configOf, npmTarball, scenarioWith, told, vendorKey } from '../mocks/mocking.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { installMultipass } from '../support/multipass/install.js';
import { runningSandbox } from '../support/sandbox.js';
import { watching } from '../support/watching.js';

const prints = (command: string, stdout: string) => ({ command, stdout, timeout: '2m' });

async function built(files: Record<string, string>, command: string, made: string) {
  const cwd = folderWith(files);
  await execa('sh', ['-ec', command], { cwd });
  return readFileSync(join(cwd, made));
}

test('git, pip, npm, Python and a Go program use the mocks, also behind sudo and a login', {
  timeout: 900_000,
}, async () => {
  const wheel = await built(
    {
      'tool.py': '',
      'tool-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tool\nVersion: 1.0\n',
      'tool-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'tool-1.0.dist-info/RECORD': '',
    },
    'python3 -m zipfile -c made tool*',
    'made',
  );
  const script = `#!/bin/bash
set -euo pipefail
apt-get update -qq
apt-get install -y -qq --no-install-recommends git python3-venv npm rclone
useradd -m app
cd /home/app
git clone --depth 1 --branch v2.0 https://github.com/acme/app.git plain
git clone https://github.com/acme/history history
git -C history pull
test "$(git -C history rev-list --count HEAD)" = 2
su - app -c 'python3 -m venv env && env/bin/pip install -i https://pip.example/simple tool && env/bin/python -c "import tool"'
sudo -u app -H npm install --registry https://registry.npm.example pad
rclone copyurl https://get.example/large large
python3 -c 'import requests; requests.post("https://get.example/hook", data=iter([b"a"])).raise_for_status()'
python3 -c 'import urllib.request; urllib.request.urlopen("https://10.20.30.40/")'
head -c 1000 large >part
wget -qc -O part https://get.example/large
cmp part large
`;
  const mocks = {
    urls: {
      'https://github.com/acme/*': 'repositories',
      'https://pip.example/simple/*': 'wheels',
      'https://registry.npm.example/*': 'npm',
      'https://get.example/large': 'large',
      'https://get.example/hook': { status: 204 },
      'https://10.20.30.40/': {},
    },
  };
  const folder = scenarioWith(
    { mocks, timeout: '12m' },
    {
      'user-data': script,
      'repositories/app/README': 'app',
      'wheels/tool-1.0-py3-none-any.whl': wheel,
      'npm/pad-1.0.0.tgz': await npmTarball('pad', '1.0.0'),
      large: Buffer.alloc(60 << 20, 'large'),
    },
  );
  const commit = 'git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a';
  await execa('sh', ['-ec', `git init -q history; cd history; ${commit}; ${commit}`], {
    cwd: join(folder, 'repositories'),
  });
  expect((await bootcheckJson(['run', folder])).result.findings).toEqual([]);
});

test.each(['debian-13', 'debian-12'])('apt on %s takes each style of source and key', async (image) => {
  const key = await vendorKey();
  const control = 'Package: real\nVersion: 3\nArchitecture: all\nMaintainer: a <a@example.com>\nDescription: a\n';
  const deb = await built(
    { 'p/DEBIAN/control': control, 'p/opt/real': 'real' },
    'chmod -R 755 p; dpkg-deb -b p made',
    'made',
  );
  const inline = key.trim().replace(/^$/m, '.').replace(/^/gm, ' ');
  const list = (name: string, options: string, rest = 'stable main') =>
    `echo 'deb ${options} https://${name}.example/apt ${rest}' >/etc/apt/sources.list.d/${name}.list`;
  const runcmd = [
    'set -e',
    'curl -fsS https://asc.example/key -o /etc/apt/keyrings/asc.asc',
    list('asc', '[signed-by=/etc/apt/keyrings/asc.asc]', 'noble/tool/8.0 multiverse'),
    'wget -qO /usr/share/keyrings/binary.gpg https://binary.example/key.gpg',
    list('binary', '[arch=amd64,arm64 signed-by=/usr/share/keyrings/binary.gpg]'),
    'curl -fsS https://flat.example/key.gpg | gpg --dearmor >/etc/apt/trusted.gpg.d/flat.gpg',
    list('flat', '', './'),
    'mkdir -pm 700 /root/.gnupg',
    'gpg --no-default-keyring --keyring /tmp/id.gpg --keyserver hkp://keyserver.ubuntu.com:80 --recv-keys 0x0123456789ABCDEF',
    'gpg --no-default-keyring --keyring /tmp/id.gpg --export 0123456789ABCDEF >/etc/apt/keyrings/id.gpg',
    list('id', '[signed-by=/etc/apt/keyrings/id.gpg]'),
    'if command -v apt-key; then apt-key adv --keyserver keyserver.ubuntu.com --recv 89ABCDE0; fi',
    'apt-get update --error-on=any',
    'apt-get install -y asc-tool binary-tool=2.4.* flat-tool id-tool real module-tool',
  ];
  const deb822 = `Types: deb\nURIs: https://deb822.example/apt\nSuites: one two\nComponents: a b\nSigned-By:\n${inline}\n`;
  const config = {
    write_files: [{ path: '/etc/apt/sources.list.d/deb822.sources', content: deb822 }],
    apt: { sources: { module: { source: 'deb http://module.example:8080/apt $RELEASE main', keyid: 'FEDCBA98' } } },
    runcmd,
  };
  const apt = {
    'https://asc.example/apt': { key_url: 'https://asc.example/key', packages: ['asc-tool'] },
    'https://binary.example': { key_url: 'https://binary.example/key.gpg', packages: ['binary-tool'] },
    'https://flat.example/apt/': { key_url: 'https://flat.example/key.gpg', packages: ['flat-tool'] },
    'https://id.example/*': { packages: [{ name: 'id-tool', services: ['idd'], users: ['idd'] }] },
    'https://deb822.example/apt': { packages: ['real.deb'] },
    'http://module.example:8080/apt': { packages: ['module-tool'] },
  };
  const checks = [
    { file: '/opt/real', content: 'real' },
    { service: 'idd', active: true, enabled: true },
    { user: 'idd', group: 'idd' },
  ];
  const { result } = await boot({ mocks: { apt }, checks }, { 'user-data': configOf(config), 'real.deb': deb }, [
    '--image',
    image,
  ]);
  expect(result.findings).toEqual([]);
});

test("a mocked source without its key fails, and that is the config's fault", async () => {
  const script = `#!/bin/sh -e
echo 'deb https://apt.example stable main' >/etc/apt/sources.list.d/a.list
apt-get update
`;
  const { result } = await boot({ mocks: { apt: { 'https://apt.example': {} } } }, { 'user-data': script });
  expect(told(result)).toEqual(['command-failed user-data:3']);
  expect(result.findings[0].evidence).toContain('not signed');
});

test('a mocked command outlasts the package that brings the real one', async () => {
  const runcmd = ['/usr/bin/hello', 'yes | head -c 1000000 | wget --password-stdin'];
  const mocks = { commands: { hello: { stdout: 'mocked' }, wget: {}, '/opt/tool/bin/run': {} } };
  const checks = [prints('/opt/tool/bin/run && hello', 'mocked'), { mock: 'hello', count: 2 }];
  const { result } = await boot({ mocks, checks }, { 'user-data': configOf({ packages: ['hello'], runcmd }) });
  expect(result.findings).toEqual([]);
});

test('a mocked command is missing until the config has installed it', async () => {
  const script = `#!/bin/sh
docker version
command -v tool || curl -fsS https://get.example | sh
if ! command -v greet; then apt-get update -qq; apt-get install -y -qq hello; fi
tool && greet && command -v ours
`;
  const mocks = {
    urls: { 'https://get.example': { body: 'touch /srv/installed' } },
    apt: { 'https://apt.example': { packages: ['docker-ce'] } },
    commands: { docker: {}, tool: {}, greet: {}, ours: {} },
  };
  const checks = [
    { file: '/srv/installed', exists: true },
    { package: 'hello', installed: true },
    { mock: 'greet', count: 1 },
  ];
  const { result } = await boot({ mocks, checks }, { 'user-data': script });
  expect(told(result)).toEqual(['command-failed user-data:2']);
  expect(result.findings[0].fix).toContain('comes_with');
  expect(result.notes.filter((note) => note.startsWith('not checked'))).toEqual([expect.stringContaining('`ours`')]);
});

test("a source with another mocked vendor's key is refused, and an unknown key is not checked", async () => {
  const script = `#!/bin/sh -e
curl -fsS https://a.example/key >/etc/apt/keyrings/a.asc
list() { echo "deb [signed-by=/etc/apt/keyrings/a.asc] https://$1.example x main" >/etc/apt/sources.list.d/$1.list; }
list a; list c
apt-get update
list b
apt-get update
`;
  const withKey = (name: string) => ({ [`https://${name}.example`]: { key_url: `https://${name}.example/key` } });
  const apt = { ...withKey('a'), ...withKey('b'), 'https://c.example': {} };
  const { result } = await boot({ mocks: { apt } }, { 'user-data': script });
  expect(told(result)).toEqual(['command-failed user-data:7']);
  expect(result.notes.filter((note) => note.startsWith('not checked'))).toEqual([expect.stringContaining('c.example')]);
});

test('a config may have its own hosts file and DNS servers, and include a mocked URL', async () => {
  const config = {
    write_files: [
      { path: '/etc/hosts', content: '127.0.0.1 localhost\n' },
      { path: '/etc/systemd/resolved.conf.d/own.conf', content: '[Resolve]\nDNS=192.0.2.53\n' },
    ],
    runcmd: ['systemctl restart systemd-resolved', 'curl -fsS https://get.example/config >/dev/null'],
  };
  const checks = [
    { file: '/etc/hosts', content: '127.0.0.1 localhost' },
    { http: 'https://get.example/config', status: 200 },
  ];
  const scenario = { mocks: { urls: { 'https://get.example/config': 'config' } }, checks, steps: [{ reboot: true }] };
  const included = await boot(scenario, {
    'user-data': '#include\nhttps://get.example/config\n',
    config: configOf(config),
  });
  expect(included.result.findings).toEqual([]);
  expect((await boot(scenario, { 'user-data': configOf(config), config: '' })).result.findings).toEqual([]);
});

const OUTSIDE = {
  write_files: [
    { path: '/run/outside.py', content: readFileSync(join(import.meta.dirname, 'fixtures/mocks/outside.py'), 'utf8') },
  ],
  runcmd: ['systemd-run python3 /run/outside.py', 'until test -e /run/outside; do sleep 0.2; done'],
};
const ONE_URL = { urls: { 'https://get.example/a': { body: 'mocked' } } };

test('with a route out, what is not mocked reaches the real host', async () => {
  const checks = [
    { command: 'resolvectl dns eth0 127.9.9.9', exit: 0 },
    prints('curl -sS https://get.example/a', 'mocked'),
    prints('curl -sS https://get.example/b?c -d sent', '443 POST /b?c sent'),
    prints('curl -sS http://get.example/a', '80 GET /a '),
    prints('curl -sS http://get.example:5432/', '5432 GET / '),
    prints('curl -sS http://a.get.example/', '80 GET / '),
  ];
  const { result } = await boot({ mocks: ONE_URL, checks }, { 'user-data': configOf(OUTSIDE) });
  expect(result.findings).toEqual([]);
  expect(result.notes.join('\n')).toContain('no mock covers https://get.example/b');
});

test("a config's own DNS server answers once systemd-resolved has read that, and its proxy is kept from a mock", async () => {
  const script = `${OUTSIDE.runcmd.join('\n')}
printf '[Resolve]\\nDNS=127.9.9.9\\nDomains=~corp\\n' >>/etc/systemd/resolved.conf
getent hosts early.corp || true
systemctl restart systemd-resolved
https_proxy=http://127.9.9.9:3128 curl -sS https://get.example/a >/srv/got`;
  const checks = [
    { file: '/srv/got', content: 'mocked' },
    { dns: 'db.corp', addresses: ['127.9.9.9'] },
    prints('systemd-run --quiet --pipe sh -c \'grep -c BEGIN "$NODE_EXTRA_CA_CERTS"\'', '1'),
  ];
  const { result } = await boot(
    { mocks: ONE_URL, checks },
    { 'user-data': configOf({ ...OUTSIDE, runcmd: [script] }) },
  );
  expect(result.findings).toMatchObject([{ rule: 'no-route', message: expect.stringContaining('early.corp') }]);
});

test('behind a proxy, what is not mocked goes through it', async () => {
  const curl = 'systemd-run --quiet --pipe curl -sS';
  const checks = [
    prints(`${curl} https://get.example/a`, 'mocked'),
    prints(`${curl} https://get.example/b`, '3128 GET /b '),
    prints(`${curl} http://get.example/b`, '3128 GET http://get.example/b '),
    prints(`${curl} https://a.get.example/`, '3128 GET / '),
  ];
  const scenario = { mocks: ONE_URL, guest: { proxy: 'http://127.9.9.9:3128' }, checks };
  expect((await boot(scenario, { 'user-data': configOf(OUTSIDE) })).result.findings).toEqual([]);
});

test("without a route out, another port of a mocked host is the machine's fault", async () => {
  const script = '#!/bin/sh\ncurl -fsS https://get.example:8443/x\nssh -o BatchMode=yes git@get.example\n';
  const { result, exitCode } = await boot({ mocks: ONE_URL }, { 'user-data': script });
  expect(result.findings.filter(({ rule }) => rule === 'mock-missing').map(({ message }) => message)).toEqual([
    expect.stringContaining('https://get.example:8443/x'),
    expect.stringContaining('tcp://get.example:22'),
  ]);
  expect(exitCode).toBe(3);
});

const FETCH = configOf({ bootcmd: ['curl -fsS https://get.example/a >/srv/got'] });
const FROM_FILE = { mocks: { urls: { 'https://get.example/a': 'a' } }, checks: [{ file: '/srv/got', size: 3 }] };

test('on Multipass, mocks too large for the wrapper follow it', async () => {
  const { env } = await installMultipass({ sandbox: await runningSandbox() });
  const a = crypto.getRandomValues(Buffer.alloc(65536));
  const large = Buffer.concat(Array.from({ length: 160 }, () => a));
  const folder = scenarioWith(
    { ...FROM_FILE, checks: [{ file: '/srv/got', size: large.length }] },
    { 'user-data': FETCH, a: large },
  );
  expect((await bootcheckJson(['run', folder, '--driver', 'multipass'], { env })).result.findings).toEqual([]);
});

test("a watch boots again when a mock's file changes", async () => {
  const watch = watching({
    'scenario.yaml': JSON.stringify({ user_data: 'c.yaml', ...FROM_FILE }),
    'c.yaml': FETCH,
    a: 'a',
  });
  expect((await watch.nextResult()).findings).toMatchObject([{ rule: 'check-failed' }]);
  const name = await watch.spare();
  watch.save('a', 'abc');
  expect(await watch.nextResult()).toMatchObject({ outcome: 'passed', findings: [], guest: { name } });
});
