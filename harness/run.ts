import type { Backends } from './pipeline/backends.js';
import { type BatchOptions, runBatch } from './pipeline/batch.js';
import { addChecks, configChecks, writtenChecks } from './pipeline/check.js';
import { type Plan, planBoots } from './pipeline/plan.js';
import { finishResult } from './pipeline/result.js';
import { Trial } from './pipeline/trial.js';
import type { Target } from './scenario/targets.js';
import type { Result } from './source/result.js';

/** A guest that did not pass, while it still runs. */
export interface Failure {
  /** The result so far. */
  result: Result;
  /** The command that runs a program in the guest as root, on a terminal. The program's argv follows it. */
  terminal: { argv: string[]; env: Record<string, string> };
}

export interface RunOptions extends BatchOptions {
  /** Called with a guest that did not pass, before it is purged. */
  onFailure?: (failure: Failure) => Promise<void>;
}

/** Renders, lints, boots, checks, collects and purges. No target means every scenario. */
export async function run(targets: Target | readonly Target[] = [], options: RunOptions = {}): Promise<Result[]> {
  const plans = await planBoots([targets].flat(), options);
  return runBatch(plans, options, (plan, backends) => runPlan(plan, backends, options));
}

async function runPlan(plan: Plan, backends: Backends, options: RunOptions): Promise<Result> {
  const trial = new Trial(plan, options);
  try {
    await trial.start(backends);
    const { guest, draft, signal } = trial;
    if (guest && trial.settled) {
      // After a failed boot, the config's own checks would only say the same again.
      const checks = [...(trial.hasError ? [] : configChecks(plan)), ...writtenChecks(plan)];
      trial.status('checking');
      await trial.timed('checks', () => addChecks(checks, { plan, guest, draft, signal }));
    }
    if (guest && trial.outcome !== 'passed') {
      await options.onFailure?.({
        result: finishResult(plan, draft, options),
        terminal: guest.driver.terminalCommand(guest.name),
      });
    }
  } catch (error) {
    trial.fail(error);
  }
  return trial.finish();
}
