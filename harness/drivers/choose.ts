import { DEFAULT_RELEASE, ubuntuRelease } from '../distros/ubuntu.js';
import { canHostSandbox, isSelectedBy, resumeSandbox, type SandboxStatus, sandboxStatus } from '../sandbox/index.js';
import { MachineError, UnsupportedError, UsageError } from '../source/errors.js';
import type { GuestKind } from '../source/result.js';
import { EMULATION_TAKES } from './advice.js';
import type { ProbeRequest } from './definition.js';
import type { Backend, BackendProbe, Driver, FailedProbe, Problem } from './driver.js';
import { DRIVER_NAMES, DRIVERS_WITH_REMOTES, type DriverName, definitionOf, openDriver } from './registry.js';

export const SANDBOX_FIX = 'npx bootcheck sandbox up';

export type Wish = 'vm' | 'vm-with-disks';

export interface BackendRequest extends ProbeRequest {
  driver?: DriverName;
  /** A cluster member. */
  target?: string;
  /** What the guest should be, if this host can give that without emulation. */
  wish?: Wish;
  sandboxDir: string;
  onProgress?: (text: string) => void;
}

export interface ChosenBackend {
  driver: Driver;
  /** The best first. */
  kinds: GuestKind[];
  isEmulated?: boolean;
  /** What the user should hear of this choice. */
  notes: string[];
  /** The backend's name for the user's image, with a note if another stands in for it. */
  image(asked: string | undefined): { image: string; note?: string };
}

type ReadyProbe = Exclude<BackendProbe, FailedProbe>;

/** Where a run looks for a guest, in order: any VM that it wishes for, a daemon, the sandbox, and then any driver. */
export function triesFor(
  names: readonly DriverName[],
  sandbox: SandboxStatus,
  { wish, remote, driver }: BackendRequest,
): { among: readonly DriverName[] | 'sandbox'; kind?: GuestKind }[] {
  const withDisks = wish === 'vm-with-disks' ? names.filter((name) => definitionOf(name).hasDataDisks) : [];
  const withDaemon = names.filter((name) => !definitionOf(name).hasNoDaemon);
  const hasSandbox = sandbox.installed && !remote && (driver ?? sandbox.backend) === sandbox.backend;
  return [
    ...(wish ? [withDisks, withDaemon, names] : []).map((among) => ({ among, kind: 'vm' as const })),
    { among: withDaemon },
    { among: hasSandbox ? 'sandbox' : names },
  ];
}

/** Emulation is taken only by name. */
export function serves(probe: ReadyProbe, { driver }: BackendRequest, kind?: GuestKind): boolean {
  return (driver !== undefined || !probe.emulated) && (!kind || probe.kinds.includes(kind));
}

export async function chooseBackend(request: BackendRequest): Promise<ChosenBackend> {
  const sandbox = await sandboxStatus(request.sandboxDir);
  const names = candidates(request).filter((name) => !pointsAtSandbox(name, sandbox, request));
  const started = new Map<DriverName, Promise<BackendProbe>>();
  const probe = (name: DriverName): Promise<BackendProbe> => {
    const pending = started.get(name) ?? definitionOf(name).probe(request);
    // A later probe's failure must not go unhandled when an earlier backend is taken.
    pending.catch(() => {});
    started.set(name, pending);
    return pending;
  };
  const problems = new Set<FailedProbe>();
  for (const { among, kind } of triesFor(names, sandbox, request)) {
    if (among === 'sandbox') {
      if (!sandbox.running) await resumeSandbox(request.sandboxDir, request);
      return { ...inSandbox(await sandboxStatus(request.sandboxDir), request), notes: describeSkipped([...problems]) };
    }
    for (const pending of among.map(probe)) {
      const found = await pending;
      if (found.state !== 'ready') problems.add(found);
      else if (serves(found, request, kind)) return take(found, [...problems]);
    }
  }
  const { problem, fix } = adviseFirstStep(await Promise.all(names.map(probe)), sandbox, request);
  throw new MachineError(problem, { fix });
}

function take(probe: ReadyProbe, passedOver: FailedProbe[]): ChosenBackend {
  const lacks = probe.lacks ? [`${probe.driver}: ${probe.lacks.problem}; fix: ${probe.lacks.fix}`] : [];
  const driver = openDriver(probe.backend);
  return {
    driver,
    kinds: probe.kinds,
    isEmulated: probe.emulated,
    notes: [...describeSkipped(passedOver), ...lacks],
    image: (asked) => ({ image: driver.resolveImage(asked), note: driver.describeImage?.(asked) }),
  };
}

export function sandboxBackend(sandbox: SandboxStatus, dir: string, project?: string): Backend {
  return { driver: sandbox.backend, env: sandbox.env, project, sandbox: dir };
}

function candidates({ driver, remote, project, target }: BackendRequest): readonly DriverName[] {
  const suits = (name: DriverName): boolean => definitionOf(name).hasRemotes || !(remote || project || target);
  if (driver && !suits(driver)) {
    const { title } = definitionOf(driver);
    throw new UsageError(`a remote, a project and a target need ${DRIVERS_WITH_REMOTES}, not ${title}`);
  }
  return driver ? [driver] : DRIVER_NAMES.filter(suits);
}

function pointsAtSandbox(driver: DriverName, sandbox: SandboxStatus, { remote, env }: BackendRequest): boolean {
  return !remote && driver === sandbox.backend && isSelectedBy(env, sandbox);
}

/** The user has installed it, and it needs mending. One that is too old counts as not installed, but has a version. */
function isBroken({ state, version, unused }: FailedProbe): boolean {
  return state === 'not-installed' ? version !== undefined : !unused;
}

function describeSkipped(problems: FailedProbe[]): string[] {
  return problems
    .filter(isBroken)
    .map(({ driver, problem, fix }) => `${driver} was passed over: ${problem}; fix: ${fix}`);
}

function inSandbox(sandbox: SandboxStatus, { sandboxDir, project }: BackendRequest): Omit<ChosenBackend, 'notes'> {
  const driver = openDriver(sandboxBackend(sandbox, sandboxDir, project));
  return {
    driver,
    kinds: ['container'],
    image(asked = DEFAULT_RELEASE): ReturnType<ChosenBackend['image']> {
      const release = ubuntuRelease(asked);
      if (release === undefined && !/^[^:]+:/.test(asked.replace(/^local:/, ''))) {
        return { image: driver.resolveImage(asked) };
      }
      const exact = release && sandbox.images.find(({ os }) => os.startsWith(`Ubuntu ${release}`));
      if (exact) return { image: driver.resolveImage(exact.alias) };
      if (release !== DEFAULT_RELEASE || !sandbox.image) {
        const aliases = sandbox.images.map(({ alias }) => alias).join(', ');
        throw new UnsupportedError(`the sandbox cannot download ${asked}; it has ${aliases}`, {
          fix: 'download the cloud image, then: sudo npx bootcheck sandbox up --image FILE',
        });
      }
      const note = `the sandbox's ${sandbox.os} image stood in for Ubuntu ${release}`;
      return { image: driver.resolveImage(sandbox.image), note };
    },
  };
}

/** What a host on which no guest can boot should do. The sandbox is only for one with no backend to mend. */
export function adviseFirstStep(
  probes: readonly BackendProbe[],
  sandbox: SandboxStatus,
  request: BackendRequest,
): Problem {
  const problems = probes
    .filter((probe) => probe.state !== 'ready')
    .filter(({ driver }) => !pointsAtSandbox(driver, sandbox, request));
  const wasTakenDown = sandbox.image !== null;
  const suitsDriver = !request.driver || (wasTakenDown && request.driver === sandbox.backend);
  const emulator = probes.find((probe) => probe.state === 'ready' && probe.emulated);
  const mayUseSandbox = canHostSandbox() && !request.remote && suitsDriver;
  const closest =
    problems.find(isBroken) ??
    (mayUseSandbox ? undefined : (problems.find(({ state }) => state !== 'not-installed') ?? problems[0]));
  if (emulator && !mayUseSandbox && !problems.some(isBroken))
    return { problem: `this host can only emulate a VM, ${EMULATION_TAKES}`, fix: `add --driver ${emulator.driver}` };
  if (closest) return { problem: `${closest.driver} cannot be used: ${closest.problem}`, fix: closest.fix };

  const states = problems.map(({ driver, unused }) => `${driver}: ${unused ? 'never started' : 'not installed'}`);
  const ofSandbox = wasTakenDown ? 'the sandbox is down' : 'there is no sandbox';
  const detail = states.length > 0 ? ` (${states.join(', ')})` : '';
  return { problem: `no backend can boot a guest, and ${ofSandbox}${detail}`, fix: SANDBOX_FIX };
}
