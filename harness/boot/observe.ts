import type { Finding } from '../source/finding.js';
import type { GuestHandle } from './guest.js';
import type { BootExpectation, BootVerdict } from './verdict.js';
import { awaitBoot } from './wait/wait.js';

/** Waits for the boot under test, through any reboots, and judges it. */
export async function observeBoot(guest: GuestHandle, expectation: BootExpectation): Promise<BootVerdict> {
  const { ending, facts } = await awaitBoot(guest, {
    ...expectation,
    scriptsShutDown: false,
    describe: ({ step }) => step ?? undefined,
  });
  const status = JSON.parse(facts?.status || '{}');
  const messages =
    ending === 'ended' ? [status.errors ?? [], status.recoverable_errors?.WARNING ?? []].flat() : [ending];
  const findings = messages.map(
    (message): Finding => ({ rule: 'cloud-init-error', severity: 'error', stage: 'boot', message }),
  );
  return {
    findings,
    notes: [],
    system: { arch: facts?.arch, datasource: status.datasource },
    timeline: [],
    settled: ending === 'ended',
    files: facts?.status ? { 'status.json': facts.status } : {},
    schema: facts?.schema,
  };
}
