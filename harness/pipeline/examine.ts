import { configChecks, writtenChecks } from './check.js';
import { checkReadiness } from './readiness.js';
import { takeSteps } from './steps.js';
import type { Trial } from './trial.js';

/** All that a scenario asks of its guest after the boot: readiness, checks and steps. */
export async function examine(trial: Trial): Promise<void> {
  const { plan, guest } = trial;
  if (!guest) return;
  if (!trial.settled) return reportUnexamined(trial);
  // After a failed boot, the config's own checks would only say the same again.
  const checks = [...(trial.hasError ? [] : configChecks(plan)), ...writtenChecks(plan)];
  await checkReadiness(trial);
  await trial.check(checks);
  await takeSteps(trial);
}

function reportUnexamined({ plan, draft, hasError }: Trial): void {
  const { checks, steps, ready } = plan.scenario.settings;
  if (checks.length === 0 && steps.length === 0 && !ready) return;
  const message = "the scenario's checks and steps did not run, since the guest was not up after a finished boot";
  if (hasError) draft.notes.push(message);
  else draft.findings.push({ rule: 'check-errored', severity: 'error', stage: 'check', fault: 'machine', message });
}
