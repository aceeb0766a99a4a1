import { availableParallelism, totalmem } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Backend } from '../drivers/driver.js';
import { definitionOf } from '../drivers/registry.js';
import type { BootOptions } from '../plan/options.js';
import type { Plan } from '../plan/plan.js';
import type { Backends } from '../session/backends.js';
import type { GuestKind } from '../source/result.js';

const GIB = 1024 ** 3;
const HOST_BYTES = 2 * GIB;
/** What a backend gives a VM, and what its emulator needs besides. */
const VM_BYTES = { usual: GIB, extra: GIB / 2 };
const CONTAINER_BYTES = 2 * GIB;
/** Limit: guests at once without `--jobs`. Fewer are taken to fit the cores and the memory, and 4 on a remote. */
const MAX_JOBS = 8;
/** This host's size says nothing of a remote's. */
const REMOTE_JOBS = 4;

interface WantedGuest extends Pick<Backend, 'driver' | 'remote'> {
  kind: GuestKind;
  cpus?: number;
  memory?: number;
}

/** How many such guests fit a host at once. */
export function defaultJobs(
  { driver, remote = 'local', kind, cpus = 1, memory }: WantedGuest,
  host = { cores: availableParallelism(), bytes: totalmem() },
): number {
  if (remote !== 'local') return REMOTE_JOBS;
  // A container mostly waits.
  const coresEach = kind === 'container' ? 0.5 : Math.max(cpus, definitionOf(driver).minCoresPerVm ?? 1);
  const bytesEach = kind === 'container' ? (memory ?? CONTAINER_BYTES) : (memory ?? VM_BYTES.usual) + VM_BYTES.extra;
  return Math.max(1, Math.floor(Math.min(host.cores / coresEach, (host.bytes - HOST_BYTES) / bytesEach, MAX_JOBS)));
}

/** Runs `jobs` plans at once. By default it runs one until the backend is known, and then what the largest allows. */
export function planQueue(
  backends: Backends,
  options: BootOptions & { jobs?: number },
  plans: () => readonly Plan[],
): LimitFunction {
  const queue = pLimit(options.jobs ?? 1);
  if (options.jobs !== undefined) return queue;
  backends.onChosen = ({ driver: { backend }, kinds }): void => {
    const fitting = plans().map(({ scenario: { settings } }) => {
      const { cpus, memory } = settings.guest;
      const driver = options.driver ?? settings.guest.driver ?? backend.driver;
      const kind = options.kind ?? settings.guest.kind ?? (driver === backend.driver ? kinds[0] : undefined) ?? 'vm';
      return defaultJobs({ driver, remote: backend.remote, kind, cpus, memory });
    });
    queue.concurrency = Math.min(MAX_JOBS, ...fitting);
  };
  return queue;
}
