import type { LocatedCheck } from '../checks/run.js';
import type { Backends } from './backends.js';
import { configChecks, writtenChecks } from './check.js';
import { checkReadiness } from './readiness.js';
import type { Spare } from './spare.js';
import { startTrial } from './start.js';
import { takeSteps, vetSteps } from './steps.js';
import type { Trial } from './trial.js';

/** Does all that the scenario says: the boot, readiness, its checks and its steps. The guest is left running. */
export async function playScenario(
  trial: Trial,
  backends: Backends,
  allowHostSteps = false,
  spare?: Spare,
): Promise<void> {
  trial.draft.findings.push(...(await vetSteps(trial.plan, allowHostSteps)));
  await startTrial(trial, backends, spare);
  if (!trial.guest) return;
  if (!trial.settled) return reportUnexamined(trial);
  const checks = checksAfterBoot(trial);
  await checkReadiness(trial);
  await trial.check(checks);
  await takeSteps(trial);
}

/** After a failed boot, the config's own checks would only say the same again. */
export function checksAfterBoot({ plan, hasError }: Trial): LocatedCheck[] {
  return [...(hasError ? [] : configChecks(plan)), ...writtenChecks(plan)];
}

function reportUnexamined({ plan, draft, hasError }: Trial): void {
  const { checks, steps, ready } = plan.scenario.settings;
  if (checks.length === 0 && steps.length === 0 && !ready) return;
  const message = "the scenario's checks and steps did not run, since the guest was not up after a finished boot";
  if (hasError) draft.notes.push(message);
  else draft.findings.push({ rule: 'check-errored', severity: 'error', stage: 'check', fault: 'machine', message });
}
