import type { Backends } from './pipeline/backends.js';
import { type BatchOptions, runBatch } from './pipeline/batch.js';
import { type Plan, planBoots } from './pipeline/plan.js';
import { playScenario } from './pipeline/play.js';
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
  /** Let `host` steps run commands on this machine. */
  allowHostSteps?: boolean;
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
    await playScenario(trial, backends, options.allowHostSteps);
    const { guest, draft } = trial;
    if (guest && options.onFailure && trial.outcome !== 'passed') {
      const terminal = guest.driver.terminalCommand(guest.name);
      await options.onFailure({ result: finishResult(plan, draft, options), terminal });
    }
  } catch (error) {
    trial.fail(error);
  }
  return trial.finish();
}
