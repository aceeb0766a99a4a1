import type { BootOptions, LintOptions } from '../../plan/options.js';
import { type Plan as FullPlan, planBoots } from '../../plan/plan.js';
import { Draft } from '../../results/draft.js';
import { finishResult } from '../../results/result.js';
import type { Target } from '../../scenario/targets.js';
import { UsageError } from '../../source/errors.js';
import type { ReportedFinding } from '../../source/finding.js';
import type { Outcome } from '../../source/result.js';

/** One user-data, rendered and linted. `boot` takes it, as often as you like, and then ignores options of rendering. */
export interface Plan {
  readonly name: string;
  /** Of rendering and lint. `boot` refuses a plan with an error among its findings. */
  readonly outcome: Outcome;
  readonly findings: readonly ReportedFinding[];
  /** Those that the scenario's `expect` asks for. */
  readonly expected?: readonly ReportedFinding[];
}

export interface PlanOptions extends LintOptions, Pick<BootOptions, 'lint'> {}

// The inside of a plan holds secrets, and is free to change.
const fullPlans = new WeakMap<object, FullPlan>();

/** A plan for each user-data: a matrix or a Terraform folder may give several. No target means every scenario. */
export async function plan(targets: Target | readonly Target[] = [], options: PlanOptions = {}): Promise<Plan[]> {
  return (await planBoots([targets].flat(), options)).map((full) => {
    const { name, outcome, findings, expected } = finishResult(new Draft(full, 'lint'), options);
    const outside = { name, outcome, findings, expected };
    fullPlans.set(outside, full);
    return outside;
  });
}

/** @internal */
export async function onlyPlanOf(target: Target | Plan, options: PlanOptions): Promise<FullPlan> {
  if (Array.isArray(target))
    throw new UsageError('boot takes one target or plan, not a list', { fix: 'const [first] = await plan(target)' });
  const known = typeof target === 'object' && fullPlans.get(target);
  if (known) return known;
  const all = await planBoots([target], options);
  const [first, ...others] = all.some(({ skipped }) => !skipped) ? all.filter(({ skipped }) => !skipped) : all;
  if (first && others.length === 0) return first;
  const names = [first, ...others].map((each) => each?.name);
  throw new UsageError(`boot takes one user-data, and this target has ${names.length}: ${names.join(', ')}`, {
    fix: 'choose one with the option `only`, or boot each of plan(target)',
  });
}
