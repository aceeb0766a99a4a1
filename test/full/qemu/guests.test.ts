import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { EMULATOR } from '../../../harness/drivers/qemu/settings.js';
import { processesIn } from '../../../scripts/processes.mjs';
import { bootcheck, bootcheckJson } from '../../support/cli.js';
import { folderWith } from '../../support/files.js';
import { errorsOf } from '../../support/multipass/targets.js';
import { allowForEmulation, QEMU_ENV, qemuTarget, runOnQemu } from '../../support/qemu.js';
import { untilProgress } from '../../support/running.js';

allowForEmulation();

const PATIENTLY = { timeout: 120_000, interval: 200 };
const config = (...commands: string[]) => `#cloud-config\nruncmd:\n${commands.map((line) => `  - ${line}\n`).join('')}`;

test('each restored guest has its own machine id and random numbers, and the time of day', async () => {
  const { driver, image } = await qemuTarget();
  const seen = [];
  for (const name of ['cold-or-not', 'first', 'second']) {
    onTestFinished(() => driver.destroy(name));
    await driver.create({ name, kind: 'vm', image, labels: {} });
    const script =
      'cat /etc/machine-id /proc/sys/kernel/random/boot_id /proc/sys/kernel/random/uuid; date +%s; ls /var/lib/cloud';
    const askedAt = Date.now() / 1000;
    const { stdout } = await driver.exec(name, ['sh', '-c', script], { timeoutMs: 120_000 });
    const [id, boot, random, time, ...ofCloudInit] = `${stdout}`.trim().split('\n');
    seen.push({ id, boot, random });
    expect([ofCloudInit, Math.abs(Number(time) - askedAt) < 60]).toEqual([[], true]);
  }
  const different = (key: string) => new Set(seen.map((one) => one[key])).size;
  expect([different('boot'), different('id'), different('random')]).toEqual([1, 3, 3]);
});

test('a guest of a prepared image has mocks and the mirror, is checked from outside, and can be kept', async () => {
  const scenario = {
    user_data: 'user-data',
    guest: { prepare: [{ run: 'echo baked > /etc/baked' }] },
    mocks: { urls: { 'https://releases.example/page': { body: 'mocked' } } },
    checks: [
      { file: '/etc/baked', content: 'baked\n' },
      { http: '/page', from: 'outside', body: 'mocked' },
    ],
  };
  const userData = `${config('curl -fsS -o /var/www/html/page https://releases.example/page')}packages: [nginx-light]\n`;
  const options = {
    cwd: folderWith({ 'user-data': userData, 'scenario.yaml': JSON.stringify(scenario) }),
    env: QEMU_ENV,
  };
  const { result } = await runOnQemu(['.', '--keep', 'always'], options);
  const { name } = result.guest;
  onTestFinished(() => bootcheck(['clean', name], options));
  expect(result).toMatchObject({ outcome: 'passed', findings: [] });

  expect(await bootcheck(['shell', name, '--', 'sh', '-c', 'rm /etc/baked; id -un; exit 5'], options)).toMatchObject({
    exitCode: 5,
    stdout: 'root',
  });
  expect(errorsOf((await bootcheckJson(['verify', name], options)).result)).toMatchObject([{ rule: 'check-failed' }]);
});

test.each(['run', 'run and its keeper'])('no QEMU or disk is left after a SIGKILL of the %s', async (victims) => {
  const stateDir = folderWith();
  const cwd = folderWith({ 'user-data.yaml': config('sleep infinity') });
  const run = bootcheck(['run', 'user-data.yaml', '--driver', 'qemu'], {
    cwd,
    env: { ...QEMU_ENV, BOOTCHECK_STATE_DIR: stateDir },
  });
  await untilProgress(run, /waiting for cloud-init/);
  const [guest] = readdirSync(join(stateDir, 'vms'));
  const { socket } = JSON.parse(readFileSync(join(stateDir, 'vms', guest, 'vm.json'), 'utf8'));
  const keeper = processesIn(join(stateDir, 'vms')).find((pid) =>
    readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('qemu-keeper'),
  );
  expect(keeper).toBeDefined();
  if (victims !== 'run') process.kill(Number(keeper), 'SIGKILL');
  run.kill('SIGKILL');
  const left = () => [
    ...['vms', 'guests'].flatMap((folder) => readdirSync(join(stateDir, folder))),
    ...processesIn(join(stateDir, 'vms')),
  ];
  await expect.poll(left, PATIENTLY).toEqual([]);
  expect(existsSync(socket)).toBe(false);
});

test.each([
  [
    'emergency-mode',
    'echo "/dev/sdq1 /data ext4 defaults,x-systemd.device-timeout=5 0 2" >> /etc/fstab',
    'mkdir /data',
  ],
  ['kernel-panic', `echo 'GRUB_CMDLINE_LINUX="init=/bin/false"' >> /etc/default/grub`, 'update-grub'],
])('names the line behind %s after a reboot, and saves the console', async (rule, cause, next) => {
  const cwd = folderWith({ 'user-data.yaml': `${config('date', cause, next)}power_state: {mode: reboot}\n` });
  const { result, exitCode } = await runOnQemu(['user-data.yaml'], { cwd });
  expect([exitCode, errorsOf(result)]).toMatchObject([1, [{ rule, line: 4 }]]);
  expect(readFileSync(join(cwd, result.artifacts, 'console.log'), 'utf8')).toMatch(/emergency mode|Kernel panic/);
});

test('refuses a file that is no disk, and leaves nothing', async () => {
  const cwd = folderWith({ 'user-data.yaml': config('date'), 'root.tar.xz': 'x'.repeat(4096) });
  const { result } = await runOnQemu(['user-data.yaml', '--image', 'root.tar.xz'], { cwd });
  expect(errorsOf(result)).toMatchObject([{ message: expect.stringContaining('is no disk with a partition table') }]);
  expect(readdirSync(join(QEMU_ENV.BOOTCHECK_STATE_DIR, 'vms'))).toEqual([]);
});

test('with no driver named, a config that a container cannot test moves to a VM, unless that would be emulated', async () => {
  // This QEMU has an image and KVM, and cannot do anything with them.
  const bin = folderWith({
    [EMULATOR]: '#!/bin/sh\necho QEMU emulator version 8.2.2',
    'qemu-img': '#!/bin/sh\necho out of order >&2; exit 1',
  });
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const cache = folderWith({
    'qemu/downloads/ubuntu-24.04-server-cloudimg-amd64.img': '',
    'qemu/downloads/ubuntu-24.04-server-cloudimg-arm64.img': '',
  });
  const runWith = (accelerator: string, ...flags: string[]) =>
    bootcheckJson(['run', 'user-data.yaml', ...flags], {
      cwd: folderWith({ 'user-data.yaml': config('modprobe br_netfilter') }),
      env: { PATH: `${bin}:${process.env.PATH}`, BOOTCHECK_CACHE_DIR: cache, BOOTCHECK_QEMU_ACCEL: accelerator },
    });
  const { result } = await runWith('kvm', '--keep', 'failed');
  expect(result).toMatchObject({ guest: { driver: 'qemu' }, findings: [{ message: 'out of order' }] });
  expect(result.notes).toContainEqual(expect.stringContaining('ran again in a VM'));
  expect(readdirSync(join(QEMU_ENV.BOOTCHECK_STATE_DIR, 'guests'))).toEqual([]);
  expect((await runWith('tcg')).result.findings).toMatchObject([
    { rule: 'needs-vm', fix: expect.stringMatching(/--driver qemu.*3 to 10 minutes/) },
  ]);
});
