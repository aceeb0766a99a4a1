import type { GuestHandle } from '../boot/guest.js';
import { deriveChecks } from '../checks/derive.js';
import { type LocatedCheck, runChecks } from '../checks/run.js';
import type { Check } from '../checks/schema.js';
import type { Scenario } from '../scenario/scenario.js';
import type { CheckResult } from '../source/result.js';
import type { Plan } from './plan.js';
import type { Draft } from './result.js';

/** Gives each check of the list at `path` in the scenario file its line. */
export function checksAt({ locate }: Scenario, path: readonly PropertyKey[], checks: readonly Check[]): LocatedCheck[] {
  return checks.map((check, index) => ({ check, location: locate([...path, index]) }));
}

/** The scenario's own checks. */
export function writtenChecks({ scenario }: Plan): LocatedCheck[] {
  return checksAt(scenario, ['checks'], scenario.settings.checks);
}

/** The checks that follow from the config itself. They go first, since a `command` check may change things. */
export function configChecks({ scenario, content }: Plan): LocatedCheck[] {
  return content && scenario.settings.config_checks ? deriveChecks(content.userData, content.cloud) : [];
}

export interface CheckedGuest {
  plan: Plan;
  guest: GuestHandle;
  draft: Draft;
  signal: AbortSignal;
  /** Tells these checks from the same ones at another time. */
  suffix?: string;
  hostname?: string;
}

/** Runs checks in the guest, and adds what they gave to the draft. */
export async function addChecks(
  checks: readonly LocatedCheck[],
  { plan, guest, draft, signal, suffix = '', hostname }: CheckedGuest,
): Promise<CheckResult[]> {
  const variables = plan.content?.payload.variables ?? {};
  const { results, findings } = await runChecks(checks, { ask: guest.ask, variables, hostname, signal });
  draft.checks.push(...results.map((result) => ({ ...result, name: result.name + suffix })));
  draft.findings.push(...findings.map((finding) => ({ ...finding, message: finding.message + suffix })));
  return results;
}
