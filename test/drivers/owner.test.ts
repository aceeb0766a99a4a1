import { expect, test } from 'vitest';
import { newGuestName } from '../../harness/drivers/ownership/lease.js';
import { currentOwner, ownerState } from '../../harness/drivers/ownership/owner.js';

test.each([
  [{}, 'alive'],
  [{ started: 'another time' }, 'ended'],
  [{ pid: 2 ** 22 + 1 }, 'ended'],
  [{ boot: 'another boot' }, 'rebooted'],
  [{ host: 'another host', pid: 2 ** 22 + 1 }, 'elsewhere'],
  [{ namespace: 'another container', pid: 2 ** 22 + 1 }, 'elsewhere'],
])('an owner that differs from this process by %j is %s', async (difference, state) => {
  expect(await ownerState({ ...(await currentOwner()), ...difference })).toBe(state);
});

test.each(['nginx', 'Web [env=dev]', '日本語', '-', 'x'.repeat(200)])(
  'the guest for %s has a name that every backend takes',
  (scenario) => {
    expect(newGuestName(scenario)).toMatch(/^bootcheck(-[a-z0-9]+)+$/);
    expect(newGuestName(scenario).length).toBeLessThanOrEqual(50);
    expect(newGuestName(scenario)).not.toBe(newGuestName(scenario));
  },
);
