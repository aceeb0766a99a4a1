// Decoys hold the real services' addresses in a sandbox of this file's own, whose network namespace has no way out.
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { sandboxDown, sandboxUp } from '../../harness/sandbox/index.js';
import { runInSandbox } from '../clouds/examples.js';
import { folderWith } from '../support/files.js';
import { runningSandbox, SANDBOX_DIR, sandboxClient } from '../support/sandbox.js';

const DIR = `${SANDBOX_DIR}-decoy`;
const VAULT = '203.0.113.7';
const DECOYS = ['169.254.169.254', '168.63.129.16', 'fd00:ec2::254', VAULT];

// The bridge has no IPv6, so the guest is given a way to that decoy.
const REACH = `#!/bin/sh
ip -6 address replace fd00:ec2::2/64 dev eth0 nodad
for url in http://169.254.169.254 http://168.63.129.16 'http://[fd00:ec2::254]' \${1:+https://$1.vault.azure.net}; do
  curl --silent --max-time 5 --output /dev/null "$url" || true
done
`;

const connections: string[] = [];
let stopDecoy = async () => {};
const lxc = (...args: string[]) => sandboxClient(args, DIR);

beforeAll(async () => {
  const exported = folderWith();
  await sandboxClient(['image', 'export', (await runningSandbox()).image ?? '', exported]);
  const image = join(exported, readdirSync(exported).find((name) => name.endsWith('.squashfs')) ?? '');
  const [program, ...enter] = (await sandboxUp(DIR, { image })).enter;
  const inside = (...argv: string[]) => execa(program, [...enter, ...argv]);

  expect((await inside('readlink', '/proc/self/ns/net')).stdout).not.toBe(readlinkSync('/proc/self/ns/net'));
  for (const family of ['-4', '-6']) expect((await inside('ip', family, 'route', 'show', 'default')).stdout).toBe('');

  await lxc('network', 'set', 'sandbox0', `raw.dnsmasq=address=/vault.azure.net/${VAULT}`);
  await inside('sysctl', 'net.ipv6.conf.sandbox0.disable_ipv6=0');
  for (const address of DECOYS) {
    const where = address.includes(':') ? [`${address}/64`, 'dev', 'sandbox0', 'nodad'] : [address, 'dev', 'lo'];
    await inside('ip', 'address', 'replace', ...where);
  }
  const decoy = inside(process.execPath, join(import.meta.dirname, 'fixtures/clouds/decoy.mjs'), ...DECOYS);
  stopDecoy = async () => {
    decoy.kill();
    await decoy.catch(() => {});
  };
  const lines = createInterface({ input: decoy.stdout });
  await Promise.race([once(lines, 'line'), decoy]);
  lines.on('line', (line) => connections.push(line));
});

afterAll(async () => {
  await stopDecoy();
  await sandboxDown(DIR, { purge: true });
});

beforeEach(() => {
  connections.length = 0;
});

/** Boots a guest that tries every address while it boots, and keeps it. It goes with the sandbox. */
async function boot(cloud: string, vault: string) {
  const config = {
    manage_etc_hosts: true,
    packages: ['nftables'],
    write_files: [{ path: '/usr/local/bin/reach', permissions: '0755', content: REACH }],
    runcmd: [`reach ${vault}`],
  };
  const folder = folderWith({ 'user-data': `#cloud-config\n${JSON.stringify(config)}\n` });
  const { result } = await runInSandbox([join(folder, 'user-data'), '--cloud', cloud, '--keep', 'always'], {
    dir: DIR,
  });
  expect(result.guest).toMatchObject({ kept: true, datasource: expect.stringContaining(cloud) });
  return result.guest?.name ?? '';
}

test('an ordinary guest reaches every decoy', async () => {
  await lxc('delete', '--force', await boot('nocloud', 'kv-web'));
  expect(connections).toEqual(DECOYS);
});

test.each([
  ['azure', 'kv-web'],
  ['ec2', ''],
])('a guest that boots as %s reaches none, whatever happens to it', async (cloud, vault) => {
  const name = await boot(cloud, vault);
  const shell = (command: string) => lxc('exec', name, '--', 'sh', '-ec', command);
  const reachesNoneAfter = async (command: string) => {
    await shell(command);
    // Without a way to the decoys' side, reaching none would prove nothing.
    await shell(`timeout 60 sh -c 'until ip route | grep -q ^default; do sleep 0.2; done'; reach ${vault}`);
    await sleep(200);
    expect(connections, command).toEqual([]);
  };
  const restartNetwork = 'systemctl restart systemd-networkd systemd-resolved; networkctl reconfigure eth0; sleep 2';
  const standInAnswers = 'curl -si http://169.254.169.254/ | grep -E "^Server: (IMDS|EC2ws)"';

  await reachesNoneAfter('true');
  await reachesNoneAfter(`systemctl restart nftables; nft flush ruleset; ${standInAnswers}`);
  await reachesNoneAfter(`${restartNetwork}; ${standInAnswers}`);
  await reachesNoneAfter('systemctl kill --signal=KILL bootcheck-cloud');
  await shell(`systemctl start bootcheck-cloud; ${standInAnswers}`);
  await reachesNoneAfter(`systemctl stop bootcheck-cloud; ! ${standInAnswers} || exit 1`);
  await reachesNoneAfter(restartNetwork);

  await shell('touch /etc/cloud/cloud-init.disabled; rm -r /var/lib/bootcheck/standin');
  await lxc('restart', name);
  await reachesNoneAfter('true');
  await lxc('delete', '--force', name);
});
