import { chmodSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { lxdDriver } from '../../harness/drivers/lxd/driver.js';
import { probeLxd } from '../../harness/drivers/lxd/probe.js';
import { Lease } from '../../harness/drivers/ownership/lease.js';
import { readRecord } from '../../harness/drivers/ownership/records.js';
import { SILENT_SNAP } from '../../harness/drivers/snap.js';
import { folderWith } from '../support/files.js';

vi.mock('node:os', { spy: true });

/** A driver whose `lxc` fails with these words the first two times. */
function driverFailingTwice(words: string) {
  const bin = folderWith({
    lxc: '#!/bin/sh\necho x >> "$0.calls"\n[ "$(grep -c x "$0.calls")" -gt 2 ] || { echo "Error: $WORDS" >&2; exit 1; }\n',
  });
  chmodSync(join(bin, 'lxc'), 0o755);
  const driver = lxdDriver({ driver: 'lxd', env: { PATH: `${bin}:/usr/bin:/bin`, WORDS: words } });
  return { driver, calls: () => readFileSync(join(bin, 'lxc.calls'), 'utf8').length / 2 };
}

test.each([
  'Instance is busy running a start operation',
  'Failed to begin transaction: database is locked',
  'sftp: "mkdir /var/lib/bootcheck: file exists" (SSH_FX_FAILURE)',
])('"%s" is tried again', async (words) => {
  const { driver, calls } = driverFailingTwice(words);
  await driver.start('guest');
  expect(calls()).toBe(3);
});

test("any other failure is thrown at once, in the backend's words", async () => {
  const { driver, calls } = driverFailingTwice('No space left on pool');
  await expect(driver.start('guest')).rejects.toThrow('lxc start: No space left on pool');
  expect(calls()).toBe(1);
});

test.each([
  ['lxd', '24.04', 'ubuntu:24.04'],
  ['incus', 'noble', 'images:ubuntu/24.04/cloud'],
  ['incus', undefined, 'images:ubuntu/24.04/cloud'],
  ['lxd', 'ubuntu-minimal:24.04', 'ubuntu-minimal:24.04'],
  ['lxd', 'golden', 'lab:golden'],
] as const)('on %s, the image %s is %s', (driver, image, resolved) => {
  expect(lxdDriver({ driver, env: {}, remote: 'lab' }).resolveImage(image)).toBe(resolved);
});

test.each([
  ['websocket: close 1006 (abnormal closure)', true],
  ['Image not found', false],
])('after `init` fails with "%s", the guest may yet appear: %s', async (words, creating) => {
  const { driver } = driverFailingTwice(words);
  const stateDir = folderWith();
  const lease = new Lease(driver, 'bootcheck-a-1', 'container', stateDir);
  const spec = { name: lease.name, kind: lease.kind, image: 'i', labels: {} };
  await expect(lease.create(spec, new AbortController().signal)).rejects.toThrow(words);
  expect(await readRecord(stateDir, lease.name)).toMatchObject({ creating });
});

/** Variables with which `lxc` prints this, whatever it is asked. */
function environmentPrinting(output: string) {
  const bin = folderWith({ lxc: '#!/bin/sh\nprintf %s "$OUTPUT"\n' });
  chmodSync(join(bin, 'lxc'), 0o755);
  return { PATH: `${bin}:/usr/bin:/bin`, OUTPUT: output };
}

test('a client that prints nothing is taken for a snap in a snap', async ({ onTestFinished }) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(environmentPrinting(''))) vi.stubEnv(name, value);
  expect(await probeLxd('lxd', { env: {} })).toMatchObject({ state: 'no-permission', ...SILENT_SNAP });
});

test("a guest's address is never that of a bridge inside it", async ({ onTestFinished }) => {
  onTestFinished(() => void vi.mocked(networkInterfaces).mockReset());
  const onHost = (cidr: string) => [{ cidr, family: 'IPv4', internal: false }];
  vi.mocked(networkInterfaces).mockReturnValue({ docker0: onHost('172.17.0.1/16'), lxdbr0: onHost('10.9.0.1/24') });
  const network = {
    docker0: { host_name: '', addresses: [{ address: '172.17.0.1' }] },
    eth0: { host_name: 'veth1', addresses: [{ address: '10.9.0.7' }] },
  };
  const driver = lxdDriver({ driver: 'lxd', env: environmentPrinting(JSON.stringify({ network })) });
  expect(await driver.address('guest')).toBe('10.9.0.7');
});
