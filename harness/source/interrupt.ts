import { createContext, Script } from 'node:vm';

const BUSY_SLOWDOWN = 4;

let context: { work?: () => unknown } | undefined;

/** Runs `work`, or throws what `tooLong` gives. A script's time-out is the one way to stop code that never yields. */
export function interruptAfter<T>(ms: number, work: () => T, tooLong: () => Error): T {
  context ??= createContext();
  context.work = work;
  try {
    return new Script('work()').runInContext(context, { timeout: ms });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? tooLong() : error;
  }
}

/** For work that can be repeated: where a busy machine gave it under half of its time, it gets one longer try. */
export function interruptPatiently<T>(ms: number, work: () => T, tooLong: () => Error): T {
  const started = processorMs();
  let wasStarved = false;
  try {
    return interruptAfter(ms, work, () => {
      wasStarved = processorMs() - started < ms / 2;
      return tooLong();
    });
  } catch (error) {
    if (!wasStarved) throw error;
    return interruptAfter(ms * BUSY_SLOWDOWN, work, tooLong);
  }
}

export function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
