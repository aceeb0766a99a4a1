import { afterAll, test as base, beforeAll, expect, type TestAPI } from 'vitest';
import {
  BootError,
  type BootOptions,
  boot,
  type CheckSpec,
  type Finding,
  type Guest,
  type Plan,
  plan,
  type Target,
  UsageError,
} from '../index.js';
import { toHaveFinding, toPass, toPassCheck } from './matchers.js';

declare module 'vitest' {
  // biome-ignore lint/suspicious/noExplicitAny: it has to repeat vitest's own declaration
  interface Matchers<T = any> {
    /** For a guest, a result, a plan or a verdict, or a list of them. What errored satisfies neither this nor `.not`. */
    toPass(): T;
    /** Runs checks on a guest. */
    toPassCheck(checks: CheckSpec | readonly CheckSpec[]): Promise<void>;
    /** By its rule, or by any of its keys. */
    toHaveFinding(finding: string | Partial<Finding>): T;
  }
}

expect.extend({ toPass, toPassCheck, toHaveFinding });

// A boot and a purge have time limits of their own, which give a better message than vitest's.
const NO_TIMEOUT = 0;

/** vitest's `test`, with a `boot` whose guests are purged when the test ends. Raise vitest's time limit for it. */
export const test: TestAPI<{ boot: typeof boot }> = base.extend<{ boot: typeof boot }>({
  boot: async ({ onTestFinished }, use) => {
    let isOver = false;
    await use(async (target, options = {}) => {
      // The code of a test that has timed out goes on running.
      if (isOver) throw new UsageError('the test has ended, so it cannot boot a guest');
      const interruption = new AbortController();
      const signal = AbortSignal.any([interruption.signal, ...(options.signal ? [options.signal] : [])]);
      const booting = boot(target, { ...options, signal });
      let guest: Guest | undefined;
      onTestFinished(async () => {
        if (!guest) interruption.abort();
        await (await booting.catch(() => undefined))?.dispose();
      }, NO_TIMEOUT);
      guest = await booting;
      return guest;
    });
    isOver = true;
  },
});

/** A `test` whose `guest` is booted once for the file or the `describe` around this call, and has to pass. */
export function guestTest(target: Target | Plan, options?: BootOptions): TestAPI<{ boot: typeof boot; guest: Guest }> {
  let guest: Guest;
  beforeAll(async () => {
    guest = await boot(target, options);
    if (guest.result.outcome !== 'passed') expect(await guest.dispose()).toPass();
  }, NO_TIMEOUT);
  afterAll(async () => void (await guest?.dispose()), NO_TIMEOUT);
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  return test.extend<{ guest: Guest }>({ guest: ({}, use) => use(guest) });
}

/** Makes a test of each scenario, with the verdict that `bootcheck run` gives. No target means every scenario. */
export async function testScenarios(targets?: Target | readonly Target[], options?: BootOptions): Promise<void> {
  for (const each of await plan(targets, options)) {
    test(each.name, { timeout: NO_TIMEOUT, skip: each.outcome === 'skipped' }, async ({ boot, expect, signal }) => {
      const result = await boot(each, { signal, ...options }).then(
        (guest) => guest.dispose(),
        // The scenario may expect a failure that leaves no guest.
        (error) => (error instanceof BootError ? error.result : Promise.reject(error)),
      );
      expect(result).toPass();
    });
  }
}
