import { adviseFirstStep, type BackendRequest, sandboxBackend, serves, triesFor } from '../drivers/choose.js';
import type { Backend, BackendProbe } from '../drivers/driver.js';
import { DRIVER_NAMES, type DriverName, definitionOf } from '../drivers/registry.js';
import { type BackendOptions, environmentOf, settingsOf } from '../plan/options.js';
import { type SandboxStatus, sandboxStatus } from '../sandbox/index.js';

export interface HostReport {
  /** In the order in which a run tries them. */
  backends: BackendProbe[];
  sandbox: SandboxStatus;
  /** What a run would use. */
  chosen?: DriverName | 'sandbox';
  /** What to do first, where no guest can boot. */
  fix?: string;
  /** Those that answer now, the sandbox among them. */
  ready: Backend[];
}

/** Asks every backend how it is, and starts none. */
export async function examineHost(options: BackendOptions = {}): Promise<HostReport> {
  const { sandboxDir } = settingsOf(options);
  const request: BackendRequest = { ...options, sandboxDir, env: environmentOf(options) };
  const names = options.driver
    ? [options.driver]
    : DRIVER_NAMES.filter((name) => !options.remote || definitionOf(name).hasRemotes);
  const backends = await Promise.all(names.map((name) => definitionOf(name).probe(request)));
  const sandbox = await sandboxStatus(sandboxDir);
  const ready = backends.flatMap((probe) => (probe.state === 'ready' ? [probe.backend] : []));
  const usable = backends.flatMap((probe) => (probe.state === 'ready' && serves(probe, request) ? [probe.driver] : []));
  const choices = triesFor(names, sandbox, request).flatMap(({ among }): (DriverName | 'sandbox')[] =>
    among === 'sandbox' ? [among] : among.filter((name) => usable.includes(name)),
  );
  const [chosen] = choices;
  if (choices.includes('sandbox') && sandbox.running) ready.push(sandboxBackend(sandbox, sandboxDir));
  const fix = chosen ? undefined : adviseFirstStep(backends, sandbox, request).fix;
  return { backends, sandbox, chosen, fix, ready };
}
