import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pace } from '../../harness/host/time-policy.js';
import { LateDisks } from '../../harness/session/disks/late.js';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test.each([
  ['modules-final/config-scripts_user', 1, 11, true],
  ['modules-final/config-scripts_user', 5, 11, false],
  ['modules-final/config-scripts_user', 5, 51, true],
  ['init-network/config-bootcmd', 1, 11, true],
  ['init-network/config-disk_setup', 1, 1000, false],
  ['init-network/config-ssh', 1, 30, false],
  ['modules-config/config-locale', 5, 150, false],
  ['modules-final/config-package_update_upgrade_install', 1, 41, true],
])(
  'at %s, %d times slower than usual, a late disk has come after %d s: %s',
  async (step, slowness, seconds, hasCome) => {
    const driver = { pace: new Pace(), attachDisk: vi.fn() };
    driver.pace.heard(slowness * 1000);
    const guest = { driver, name: 'a', exec: async () => {} };
    new LateDisks(guest, [{ links: ['sdc'] }], new AbortController().signal).notice(step);
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    expect(driver.attachDisk).toHaveBeenCalledTimes(Number(hasCome));
  },
);
