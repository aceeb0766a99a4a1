import type { Backends } from './backends.js';
import { configChecks, writtenChecks } from './check.js';
import { takeSteps, vetSteps } from './steps.js';
import type { Trial } from './trial.js';

/** Does all that the scenario says: the boot, its checks and its steps. The guest is left running. */
export async function playScenario(trial: Trial, backends: Backends, allowHostSteps = false): Promise<void> {
  const { plan, draft } = trial;
  draft.findings.push(...(await vetSteps(plan, allowHostSteps)));
  await trial.start(backends);
  if (!trial.settled) return;
  // After a failed boot, the config's own checks would only say the same again.
  await trial.check([...(trial.hasError ? [] : configChecks(plan)), ...writtenChecks(plan)]);
  await takeSteps(trial);
}
