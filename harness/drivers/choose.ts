import type { Environment } from '../host/settings.js';
import { canHostSandbox, resumeSandbox, type SandboxStatus, sandboxStatus } from '../sandbox/index.js';
import { MachineError, UnsupportedError, UsageError } from '../source/errors.js';
import type { DriverName, GuestKind } from '../source/result.js';
import type { Backend, BackendProbe, Driver } from './driver.js';
import { probeLxd } from './lxd/probe.js';
import { probeMultipass } from './multipass/probe.js';
import { openDriver } from './open.js';
import { DEFAULT_RELEASE, ubuntuRelease } from './ubuntu.js';

export const DRIVER_NAMES = ['multipass', 'lxd', 'incus'] as const;
export const SANDBOX_FIX = 'npx bootcheck sandbox up';

export interface BackendRequest {
  driver?: DriverName;
  remote?: string;
  project?: string;
  /** A cluster member, which only LXD and Incus have. */
  target?: string;
  sandboxDir: string;
  env: Environment;
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}

export interface ChosenBackend {
  driver: Driver;
  /** The best first. */
  kinds: GuestKind[];
  /** The backend's name for the user's image, and a note if another stands in for it. */
  image(asked: string | undefined): { image: string; notes: string[] };
}

export function probeBackend(driver: DriverName, request: BackendRequest): Promise<BackendProbe> {
  return driver === 'multipass'
    ? probeMultipass(request.signal, request.env)
    : probeLxd(driver, request, request.signal);
}

/** The first backend that really answers, unless one is named. The sandbox comes last. */
export async function chooseBackend(request: BackendRequest): Promise<ChosenBackend> {
  const sandbox = await sandboxStatus(request.sandboxDir);
  const names = candidates(request).filter((name) => request.remote || !pointsAtSandbox(name, sandbox, request.env));
  const probes = names.map((name) => probeBackend(name, request));
  // A later probe's failure must not go unhandled when an earlier backend is taken.
  void Promise.allSettled(probes);

  const problems: Exclude<BackendProbe, { state: 'ready' }>[] = [];
  for (const pending of probes) {
    const probe = await pending;
    if (probe.state === 'ready') return onHost(probe.backend, probe.kinds);
    problems.push(probe);
  }
  if (sandbox.installed && !request.remote && (request.driver ?? sandbox.backend) === sandbox.backend) {
    if (!sandbox.running) await resumeSandbox(request.sandboxDir, request);
    return inSandbox(await sandboxStatus(request.sandboxDir), request);
  }
  throw noBackend(problems, request);
}

export function sandboxBackend(sandbox: SandboxStatus, dir: string, project?: string): Backend {
  return { driver: sandbox.backend, env: sandbox.env, project, sandbox: dir };
}

function candidates({ driver, remote, project, target }: BackendRequest): readonly DriverName[] {
  const needsLxd = Boolean(remote || project || target);
  if (driver === 'multipass' && needsLxd) {
    throw new UsageError('a remote, a project and a target belong to LXD and Incus, not to Multipass');
  }
  return driver ? [driver] : DRIVER_NAMES.filter((name) => !needsLxd || name !== 'multipass');
}

// People export the sandbox's variables to use a plain `lxc` on it.
function pointsAtSandbox(driver: DriverName, sandbox: SandboxStatus, env: Environment): boolean {
  const variable = driver === 'lxd' ? 'LXD_DIR' : 'INCUS_DIR';
  return (
    sandbox.installed && driver === sandbox.backend && Boolean(env[variable]) && env[variable] === sandbox.env[variable]
  );
}

function onHost(backend: Backend, kinds: GuestKind[]): ChosenBackend {
  const driver = openDriver(backend);
  return { driver, kinds, image: (asked) => ({ image: driver.resolveImage(asked), notes: [] }) };
}

function inSandbox(sandbox: SandboxStatus, { sandboxDir, project }: BackendRequest): ChosenBackend {
  const driver = openDriver(sandboxBackend(sandbox, sandboxDir, project));
  return {
    driver,
    kinds: ['container'],
    image(asked = DEFAULT_RELEASE): ReturnType<ChosenBackend['image']> {
      const release = ubuntuRelease(asked);
      if (release === undefined && !/^[^:]+:/.test(asked.replace(/^local:/, ''))) {
        return { image: driver.resolveImage(asked), notes: [] };
      }
      const exact = release && sandbox.images.find(({ os }) => os.startsWith(`Ubuntu ${release}`));
      if (exact) return { image: driver.resolveImage(exact.alias), notes: [] };
      if (release !== DEFAULT_RELEASE || !sandbox.image) {
        const aliases = sandbox.images.map(({ alias }) => alias).join(', ');
        throw new UnsupportedError(`the sandbox cannot download ${asked}; it has ${aliases}`, {
          fix: 'download the cloud image, then: sudo npx bootcheck sandbox up --image FILE',
        });
      }
      const note = `the sandbox's ${sandbox.os} image stood in for Ubuntu ${release}`;
      return { image: driver.resolveImage(sandbox.image), notes: [note] };
    },
  };
}

function noBackend(problems: Exclude<BackendProbe, { state: 'ready' }>[], request: BackendRequest): MachineError {
  // Where the sandbox is no way out, as on macOS, the backend that is closest to working is the one to mend.
  if (request.driver || request.remote || !canHostSandbox()) {
    const closest = problems.find(({ state }) => state !== 'not-installed') ?? problems[0];
    if (closest) return new MachineError(`${closest.driver} cannot be used: ${closest.problem}`, { fix: closest.fix });
  }
  const states = problems.map(({ driver, state }) => `${driver}: ${state.replace('-', ' ')}`).join(', ');
  return new MachineError(`no backend can boot a guest, and there is no sandbox (${states})`, { fix: SANDBOX_FIX });
}
