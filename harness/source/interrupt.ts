import { createContext, Script } from 'node:vm';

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
