import { join } from 'node:path';
import { vi } from 'vitest';
import { probeQemu } from '../../harness/drivers/qemu/probe.js';
import { openDriver } from '../../harness/drivers/registry.js';
import { hostSettings } from '../../harness/host/settings.js';
import { EMULATED_TIMEOUT_MS, Pace } from '../../harness/host/time-policy.js';
import { bootcheckJson, type CliOptions, STATE_DIR } from './cli.js';
import type { Target } from './multipass/targets.js';

/** A cache that lasts, since a base takes a boot to make. It has no download, so the sandbox's QEMU is used. */
export const QEMU_ENV = {
  BOOTCHECK_CACHE_DIR: join(hostSettings(process.env).cacheDir, 'tests'),
  BOOTCHECK_STATE_DIR: STATE_DIR,
  BOOTCHECK_QEMU_ACCEL: '',
};

export function allowForEmulation() {
  vi.setConfig({ testTimeout: EMULATED_TIMEOUT_MS, hookTimeout: EMULATED_TIMEOUT_MS });
}

export async function qemuTarget(): Promise<Target> {
  const probe = await probeQemu({ env: { ...process.env, ...QEMU_ENV } });
  if (probe.state !== 'ready' || !probe.backend.sandbox)
    throw new Error('there is no sandbox; run the tests through make');
  const driver = openDriver(probe.backend, { pace: new Pace(EMULATED_TIMEOUT_MS) });
  const image = driver.resolveImage(undefined);
  return { driver, kind: 'vm', image, delivery: 'direct', flags: ['--driver', 'qemu'], env: QEMU_ENV };
}

export function runOnQemu(args: string[], { cwd, env }: CliOptions = {}) {
  return bootcheckJson(['run', ...args, '--driver', 'qemu'], { cwd, env: { ...QEMU_ENV, ...env } });
}
