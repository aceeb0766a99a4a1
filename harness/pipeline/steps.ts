import type { LocatedCheck } from '../checks/run.js';
import { readHostFiles } from '../lifecycle/host-files.js';
import { copyOf, stepName, takeStep } from '../lifecycle/steps/run.js';
import type { Step } from '../lifecycle/steps/schema.js';
import type { Finding } from '../source/finding.js';
import { checksAt, writtenChecks } from './check.js';
import type { Plan } from './plan.js';
import type { Trial } from './trial.js';

/** What stands in the way of the steps, found before a guest is spent on it. */
export async function vetSteps({ scenario }: Plan, allowHostSteps = false): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, step] of scenario.settings.steps.entries()) {
    const location = scenario.locate(['steps', index]);
    if ('copy' in step) await readHostFiles(copyOf(step, scenario.baseDir, location));
    if (!('host' in step) || allowHostSteps) continue;
    findings.push({
      rule: 'host-step-not-allowed',
      severity: 'error',
      stage: 'check',
      fault: 'machine',
      ...location,
      message: 'this step would run a command on your own machine, so the scenario was not run',
      fix: 'if you trust the scenario, pass --allow-host-steps',
    });
  }
  return findings;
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
