import { runChecks } from '../../checks/run.js';
import type { GuestHandle } from '../../drivers/guest-handle.js';
import { readHostFiles } from '../../plan/host-files.js';
import type { HostStep, RunStep, Step } from '../../scenario/step-schema.js';
import { parseDuration } from '../../source/duration.js';
import { MachineError } from '../../source/errors.js';
import { shorten } from '../../source/excerpts.js';
import type { Location } from '../../source/location.js';
import { runOnHost, type StepFailure } from './host.js';

const DEFAULT_TIMEOUT = '10m';

export interface StepContext {
  guest: GuestHandle;
  /** The folder that the step's paths are relative to. */
  baseDir: string;
  location?: Location;
  variables: Record<string, string>;
  signal: AbortSignal;
}

export function stepName(step: Step): string {
  if (step.name) return step.name;
  if ('reboot' in step) return 'reboot';
  const [action, text] = 'copy' in step ? ['copy', step.copy] : 'run' in step ? ['run', step.run] : ['host', step.host];
  return `${action} ${shorten(text.trim().split('\n')[0] ?? '', 80)}`;
}

/** Gives the ways in which the step failed. */
export async function performStep(
  step: Exclude<Step, { reboot: unknown }>,
  context: StepContext,
): Promise<StepFailure[]> {
  const { guest, baseDir, location, signal } = context;
  if ('copy' in step) {
    await guest.driver.push(guest.name, await readHostFiles(step, baseDir, location), signal);
    return [];
  }
  if (!step.twice) return runCommand(step, context);
  const first = await runCommand({ ...step, stdout: undefined }, context);
  if (first.length > 0) return first;
  return (await runCommand(step, context)).map((failure) => ({
    ...failure,
    message: `it worked once, but not the second time: ${failure.message}`,
    fix: 'make it safe to repeat, as an extension or a provisioner may be run again',
  }));
}

async function runCommand(
  step: RunStep | HostStep,
  { guest, baseDir, variables, signal }: StepContext,
): Promise<StepFailure[]> {
  const { stdout, timeout = DEFAULT_TIMEOUT } = step;
  if ('host' in step) {
    const limits = { timeoutMs: parseDuration(timeout) ?? 0, signal };
    return (await runOnHost(guest, { argv: ['/bin/sh', '-c', step.host], stdout, cwd: baseDir, ...limits })).failures;
  }
  const check = {
    command: step.run,
    exit: 0,
    timeout,
    ...(step.user && { user: step.user }),
    ...(stdout !== undefined && { stdout }),
  };
  const { results, findings } = await runChecks([{ check, isStep: true }], { ask: guest.ask, variables, signal });
  const { outcome, message = '' } = results[0] ?? {};
  if (outcome === 'errored') throw new MachineError(`${stepName(step)} ${message}`);
  return findings.map(({ evidence }) => ({ message, evidence }));
}
