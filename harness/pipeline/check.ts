import type { GuestHandle } from '../boot/guest.js';
import { deriveChecks } from '../checks/derive.js';
import { type LocatedCheck, runChecks } from '../checks/run.js';
import type { Plan } from './plan.js';
import type { Draft } from './result.js';

/** The scenario's own checks. */
export function writtenChecks({ scenario }: Plan): LocatedCheck[] {
  return scenario.settings.checks.map((check, index) => ({ check, location: scenario.locate(['checks', index]) }));
}

/** The checks that follow from the config itself. */
export function configChecks({ scenario, content }: Plan): LocatedCheck[] {
  return content && scenario.settings.config_checks ? deriveChecks(content.userData, content.cloud) : [];
}

export interface CheckedGuest {
  plan: Plan;
  guest: GuestHandle;
  draft: Draft;
  signal: AbortSignal;
}

/** Runs checks in the guest, and adds what they gave to the draft. */
export async function addChecks(
  checks: readonly LocatedCheck[],
  { plan, guest, draft, signal }: CheckedGuest,
): Promise<void> {
  if (checks.length === 0) return;
  const variables = plan.content?.payload.variables ?? {};
  const { results, findings } = await runChecks(checks, { ask: guest.ask, variables, hostname: guest.name, signal });
  draft.checks.push(...results);
  draft.findings.push(...findings);
}
