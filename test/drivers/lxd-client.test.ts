import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lxdDriver } from '../../harness/drivers/lxd/driver.js';
import { folderWith } from '../support/files.js';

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
