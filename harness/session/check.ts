import { deriveChecks } from '../checks/derive/derive.js';
import type { Action } from '../checks/derive/undoing.js';
import { type LocatedCheck, runChecks } from '../checks/run.js';
import type { Check } from '../checks/schema.js';
import type { GuestHandle } from '../drivers/guest-handle.js';
import type { Plan } from '../plan/plan.js';
import type { Draft, StepResult } from '../results/draft.js';
import type { Scenario } from '../scenario/scenario.js';
import { newFinding } from '../source/finding.js';
import type { RunContext } from './context.js';

/** Gives each check of the list at `path` in the scenario file its line. */
export function checksAt({ locate }: Scenario, path: readonly PropertyKey[], checks: readonly Check[]): LocatedCheck[] {
  return checks.map((check, index) => ({ check, location: locate([...path, index]) }));
}

/** The scenario's own checks. */
export function writtenChecks({ scenario }: Plan): LocatedCheck[] {
  return checksAt(scenario, ['checks'], scenario.settings.checks);
}

/** Those that follow from the config go first, since a `command` check may change things. */
export function checksAfterBoot(plan: Plan, hasFailed: boolean, ran?: readonly Action[]): LocatedCheck[] {
  const { scenario, content } = plan;
  // After a failed boot, the config's own checks would only say the same again.
  const isDerived = content && scenario.settings.config_checks && !hasFailed;
  const derived = (isDerived ? deriveChecks(content.userData, content.cloud, ran) : []).map((one) =>
    'package' in one.check && content?.mocks?.emptySnaps.includes(one.check.package)
      ? { ...one, doubt: { reason: 'the mock of snap installs nothing', likely: true } }
      : one,
  );
  return [...derived, ...writtenChecks(plan)];
}

/** `suffix` tells these checks from the same ones at another time. */
export async function checkGuest(
  { ask }: GuestHandle,
  checks: readonly LocatedCheck[],
  { plan, signal, status }: RunContext,
  { suffix = '', hostname }: { suffix?: string; hostname?: string } = {},
): Promise<StepResult> {
  if (checks.length === 0) return {};
  status('checking');
  const variables = plan.content?.payload.variables ?? {};
  const { results, findings } = await runChecks(checks, { ask, variables, hostname, signal });
  return {
    checks: results.map((result) => ({ ...result, name: result.name + suffix })),
    findings: findings.map((finding) => ({ ...finding, message: finding.message + suffix })),
  };
}

/** What to say when no guest was up to be checked. */
export function reportUnchecked({ plan, steps, hasError }: Draft, hadGuest: boolean): StepResult {
  const { settings } = plan.scenario;
  const asksMore = settings.checks.length > 0 || settings.steps.length > 0 || settings.ready !== undefined;
  const message = 'no check or step ran, since no guest was up after a finished boot';
  if (hasError || plan.skipped) return { notes: hadGuest && asksMore ? [message] : [] };
  // A config may end by powering off. Any other boot that did not end is no pass, even if its error was waived.
  const isPoweredOff = steps.some(({ findings }) =>
    findings?.some(({ rule, severity }) => rule === 'guest-powered-off' && severity === 'warning'),
  );
  return { findings: asksMore || !isPoweredOff ? [newFinding('check-errored', undefined, message)] : [] };
}
