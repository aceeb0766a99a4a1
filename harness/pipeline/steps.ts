import type { LocatedCheck } from '../checks/run.js';
import { stepName, takeStep } from '../lifecycle/steps/run.js';
import type { Step } from '../lifecycle/steps/schema.js';
import type { Finding } from '../source/finding.js';
import { checksAt, writtenChecks } from './check.js';
import type { Plan } from './plan.js';
import type { Trial } from './trial.js';

/** A finding for each step that would run on this machine. */
export function refuseHostSteps({ scenario }: Plan): Finding[] {
  const refusal: Finding = {
    rule: 'host-step-not-allowed',
    severity: 'error',
    stage: 'check',
    fault: 'machine',
    message: 'this step would run a command on your own machine, so the scenario was not run',
    fix: 'if you trust the scenario, pass --allow-host-steps',
  };
  return scenario.settings.steps.flatMap((step, index) =>
    'host' in step ? { ...refusal, ...scenario.locate(['steps', index]) } : [],
  );
}

/** Takes the steps in order. Once anything has failed, the rest are skipped. */
export async function takeSteps(trial: Trial): Promise<void> {
  const { plan, draft, guest, signal } = trial;
  const { settings, baseDir, locate } = plan.scenario;
  for (const [index, step] of settings.steps.entries()) {
    const location = locate(['steps', index]);
    const name = `step ${index + 1}: ${stepName(step)}`;
    if (!guest || trial.hasError) {
      draft.checks.push({ name, outcome: 'skipped', ...location });
      continue;
    }
    trial.status(name);
    const variables = plan.content?.payload.variables ?? {};
    const context = { guest, baseDir, location, variables, signal, reboot: () => trial.reboot() };
    const failures = await trial.timed('steps', () => takeStep(step, context));
    draft.checks.push({
      name,
      outcome: failures.length > 0 ? 'failed' : 'passed',
      message: failures[0]?.message,
      ...location,
    });
    for (const failure of failures) {
      draft.findings.push({
        rule: 'step-failed',
        severity: 'error',
        stage: 'check',
        ...location,
        ...failure,
        message: `${name}: ${failure.message}`,
      });
    }
    if (failures.length === 0) await trial.check(checksAfter(plan, step, index), ` (after step ${index + 1})`);
  }
}

function checksAfter(plan: Plan, step: Step, index: number): LocatedCheck[] {
  const again = 'reboot' in step && step.recheck !== false ? writtenChecks(plan) : [];
  return [...again, ...checksAt(plan.scenario, ['steps', index, 'checks'], step.checks ?? [])];
}
