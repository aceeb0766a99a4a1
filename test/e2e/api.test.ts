import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BootError, boot, plan, UsageError } from '../../harness/index.js';
import '../../harness/vitest/index.js';
import { STATE_DIR } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { guestNames, runningSandbox } from '../support/sandbox.js';

const CONFIG = `#cloud-config
write_files:
  - {path: /srv/www/index.html, content: "héllo"}
runcmd:
  - systemd-run python3 -m http.server 8000 --directory /srv/www
`;

async function options() {
  const sandbox = await runningSandbox();
  const env = { ...process.env, BOOTCHECK_STATE_DIR: STATE_DIR };
  return { env, out: folderWith(), offline: true, driver: sandbox.backend };
}

const scenarioOf = (text: string, keys = {}) => ({
  name: 'api',
  user_data: join(folderWith({ 'config.yaml': text }), 'config.yaml'),
  ...keys,
});

test('a guest answers, is checked and rebooted, and is gone with its logs saved', async () => {
  const settings = await options();
  const [planned] = await plan(
    scenarioOf(CONFIG, { checks: [{ port: 8000, listening: true, within: '60s' }] }),
    settings,
  );
  await using guest = await boot(planned, settings);
  expect(guest).toPass();
  expect(guest.result.checks.at(-1)).toMatchObject({ name: 'port 8000', outcome: 'passed' });

  expect(await guest.exec('echo out; echo err >&2; exit 7')).toEqual({ exitCode: 7, stdout: 'out\n', stderr: 'err\n' });
  expect((await guest.exec(['printf', '%s', '$HOME; `id`'])).stdout).toBe('$HOME; `id`');
  expect((await guest.exec('echo $A; id -un', { user: 'nobody', env: { A: 'b' } })).stdout).toBe('b\nnobody\n');
  expect((await guest.exec(['no-such-program'])).exitCode).toBe(127);
  await expect(guest.exec('sleep 60', { timeoutMs: 300 })).rejects.toThrow('did not end within 0.3s');
  await expect(guest.exec('yes | head -c 5000000')).rejects.toThrow('larger than the limit');
  await expect(guest.exec('true', { user: 'nemo' })).rejects.toThrow('no user "nemo"');

  expect(await guest.readFile('/srv/www/index.html')).toBe('héllo');
  await expect(guest.readFile('/srv/none')).rejects.toThrow('the guest has no /srv/none');
  await expect(guest.readFile('/srv')).rejects.toThrow('is a directory');
  expect(await guest.http(':8000/')).toMatchObject({ status: 200, body: 'héllo', headers: { 'content-length': '6' } });
  expect((await guest.http(':8000/', { body: 'x' })).status).toBe(501);
  await expect(guest.http(':8001/')).rejects.toThrow('Connection refused');

  await expect(guest.check({ file: '/srv' })).rejects.toThrow(UsageError);
  const [wrong, right] = await Promise.all([
    guest.check({ file: '/srv/none', exists: true }),
    guest.check([{ command: 'true', exit: 0 }]),
  ]);
  expect(wrong).toHaveFinding({ rule: 'check-failed', message: expect.stringContaining('/srv/none') });
  expect(right).toEqual({ outcome: 'passed', findings: [], checks: [{ name: 'command true', outcome: 'passed' }] });

  expect(await guest.reboot()).toPass();
  await expect(guest).toPassCheck({ port: 8000, listening: false });

  const result = await guest.dispose();
  expect(result.outcome).toBe('failed');
  expect(guest.result).toBe(result);
  expect(readFileSync(join(result.artifacts, 'cloud-init.log'), 'utf8')).toContain('/srv/www/index.html');
  expect(await guestNames()).not.toContain(guest.name);
  await expect(guest.exec('true')).rejects.toThrow('has been disposed of');
});

test('a failed boot is a verdict, and a signal purges its guest', async () => {
  const ending = new AbortController();
  const guest = await boot(scenarioOf('#!/bin/sh\nexit 3\n'), { ...(await options()), signal: ending.signal });
  expect(guest).not.toPass();
  ending.abort();
  await expect.poll(guestNames, { timeout: 120_000, interval: 500 }).not.toContain(guest.name);
  expect((await guest.dispose()).outcome).toBe('failed');
});

test('what lint refuses is thrown, with its result', async () => {
  const error = await boot(scenarioOf('runcmd: [ls]\n'), await options()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(BootError);
  expect(error.message).toContain('config.yaml:1');
  expect(error.result).toMatchObject({ outcome: 'failed', guest: undefined });
});

test('a target with several user-data is refused', async () => {
  const target = scenarioOf(CONFIG, { matrix: { clouds: ['nocloud', 'ec2'] } });
  await expect(boot(target, await options())).rejects.toThrow('this target has 2');
});
