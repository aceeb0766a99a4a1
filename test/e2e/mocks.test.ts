import { expect, test } from 'vitest';
import { boot, configOf, told, vendorKey } from '../mocks/mocking.js';

const INSTALLER = `#!/bin/sh
set -e
grep -q absent /etc/hostname || echo this is handled
curl -fsSL https://download.example/gpg | gpg --dearmor -o /etc/apt/keyrings/vendor.gpg
echo "deb [signed-by=/etc/apt/keyrings/vendor.gpg] https://download.example/linux $(lsb_release -cs) stable" >/etc/apt/sources.list.d/vendor.list
apt-get update -qq
apt-get install -y -qq docker-ce
`;

test('each kind of mock serves a bootstrap from its first bootcmd, and after a reboot', async () => {
  const sources = {
    inline: { source: 'deb https://inline.example stable main', key: await vendorKey() },
    by_id: { source: 'deb [signed-by=$KEY_FILE] https://by-id.example $RELEASE extra', keyid: '0123456789ABCDEF' },
  };
  const config = {
    manage_etc_hosts: true,
    bootcmd: ['name=eu; wget -qO /run/early http://$name.cdn.example:8080/early', 'vendor-cli version'],
    apt: { sources },
    packages: ['inline-tool', 'by-id-tool'],
    runcmd: [
      'command -v docker || curl -fsSL https://get.example | sh',
      'systemctl restart docker && usermod -aG docker nobody',
      'sudo -u nobody docker run -d "my app"',
      'systemd-run --wait -p ProtectSystem=strict docker ps',
    ],
  };
  const mocks = {
    urls: {
      'https://get.example': { status: 302, headers: { Location: '/v2/install.sh' } },
      'https://get.example/v2/*': 'site',
      'http://*.cdn.example:8080/*': { body: 'early' },
    },
    apt: {
      'https://download.example/linux': { key_url: 'https://download.example/gpg', packages: ['docker-ce'] },
      'https://inline.example': { packages: ['inline-tool'] },
      'https://by-id.example': { packages: ['by-id-tool'] },
    },
    commands: { docker: 'docker.sh', 'vendor-cli': {} },
  };
  const checks = [
    { file: '/run/early', content: 'early' },
    { mock: 'docker', args: 'run -d my app', user: 'nobody', count: 1 },
    { mock: 'docker', args: 'ps', count: 1 },
    { mock: 'docker', args: { starts_with: 'rm' }, called: false },
  ];
  const files = { 'user-data': configOf(config), 'site/install.sh': INSTALLER, 'docker.sh': 'false\necho "$@"\n' };
  const { result, exitCode } = await boot({ mocks, checks, steps: [{ reboot: true }] }, files);
  expect(result.findings).toEqual([]);
  expect(result.notes).toContain('the mock of https://get.example/v2/* answered GET /v2/install.sh with 200');
  expect(exitCode).toBe(0);
});

test("beside a cloud, a path that no mock covers is the machine's fault", async () => {
  const script = '#!/bin/sh -e\ncurl -fsS https://get.example/a\ncurl -fsS https://get.example/b.tgz\n';
  const mocks = { urls: { 'https://get.example/a': { body: 'a' } } };
  const { result, exitCode } = await boot({ cloud: 'azure', mocks }, { 'user-data': script });
  expect(told(result)).toEqual(['mock-missing user-data:3 machine', 'command-failed user-data:3 machine']);
  expect(result.findings[0].fix).toContain('https://get.example/b.tgz: fixtures/b.tgz');
  expect(exitCode).toBe(3);
});

test("a failure that a mock was told to give is the config's, and so is a call that was not made", async () => {
  const runcmd = ['curl -fsS https://mirror.example/a', 'snap install tool'];
  const mocks = {
    urls: { 'https://mirror.example/*': { status: 503 } },
    commands: { snap: { exit: 1, stderr: 'no' } },
  };
  const checks = [{ mock: 'snap', args: 'refresh' }];
  const { result, exitCode } = await boot({ mocks, checks }, { 'user-data': configOf({ runcmd }) });
  expect(told(result).sort()).toEqual([
    expect.stringMatching(/^check-failed scenario.yaml:\d+$/),
    'command-failed user-data:3',
    'command-failed user-data:4',
  ]);
  expect(exitCode).toBe(1);
});
