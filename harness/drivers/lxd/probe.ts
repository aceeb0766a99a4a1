import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ProgramMissingError } from '../../host/program.js';
import { type Environment, pickVariables } from '../../host/settings.js';
import { MachineError } from '../../source/errors.js';
import type { ProbeRequest } from '../definition.js';
import type { Backend, BackendProbe, FailedProbe } from '../driver.js';
import { SILENT_SNAP } from '../snap.js';
import { LxdClient } from './client.js';
import { findMissingDevices, isRemote } from './devices.js';
import { DIALECTS, type Dialect, type DialectName } from './dialect.js';
import { ANSWERS } from './errors.js';

const serverSchema = z.object({
  auth: z.string(),
  environment: z.object({ driver: z.string(), server_version: z.string() }).partial().optional(),
});

/** Asks the user's own LXD or Incus. Unless named, the remote and the project are the client's current ones. */
export async function probeLxd(driver: DialectName, scope: ProbeRequest): Promise<BackendProbe> {
  const { signal } = scope;
  const dialect = DIALECTS[driver];
  const notReady = (state: keyof Dialect['fixes'], problem: string, fix = dialect.fixes[state]): FailedProbe => ({
    driver,
    state,
    problem,
    fix,
  });
  if (driver === 'lxd' && isOnlyInstallerStub()) return notReady('not-installed', 'lxc is not installed');

  let backend: Backend = { driver, env: pickVariables(scope.env, dialect.variables), remote: scope.remote };
  try {
    const current = await currentScope(new LxdClient(backend), scope);
    if (!current) return notReady('no-permission', SILENT_SNAP.problem, SILENT_SNAP.fix);
    backend = { ...backend, ...current };
    const client = new LxdClient(backend);
    const options = { signal, timeoutMs: client.pace.ms('probe') };
    const { auth, environment } = serverSchema.parse(await client.query('/1.0', options));
    if (auth !== 'trusted') throw new MachineError('this client is not authorized');
    const version = environment?.server_version;
    const { lacks, canBoot } = await findMissingDevices(client, options);
    if (lacks && !canBoot) return { driver, state: 'not-initialised', version, ...lacks };
    const hasVms = environment?.driver?.includes('qemu');
    return { driver, state: 'ready', version, backend, kinds: hasVms ? ['vm', 'container'] : ['container'], lacks };
  } catch (error) {
    if (error instanceof ProgramMissingError) return notReady('not-installed', error.message);
    if (!(error instanceof MachineError)) throw error;
    const state = ANSWERS.noPermission.test(error.message) ? 'no-permission' : 'daemon-down';
    if (!isRemote(backend)) return { ...notReady(state, error.message), unused: hasNeverRun(driver, scope.env) };
    const { program } = dialect;
    const trust = `get a token with \`${program} config trust add\` on the server, and add the remote again with it`;
    return notReady(state, error.message, state === 'no-permission' ? trust : `${program} remote list`);
  }
}

/** A daemon that is enabled has a socket, and one that has run has a database. Only a user installs the snap. */
function hasNeverRun(driver: DialectName, env: Environment): boolean {
  const prefix = driver.toUpperCase();
  const named = env[`${prefix}_DIR`];
  if (env[`${prefix}_SOCKET`] || (!named && existsSync(`/var/snap/${driver}`))) return false;
  return !['unix.socket', 'database'].some((name) => existsSync(join(named || `/var/lib/${driver}`, name)));
}

// The scope is pinned in each guest's record, so that a later `remote switch` cannot hide a guest from the purge.
async function currentScope(
  client: LxdClient,
  scope: ProbeRequest,
): Promise<Pick<Backend, 'remote' | 'project'> | undefined> {
  const output = async (...args: string[]): Promise<string> =>
    (await client.call(['remote', ...args], { signal: scope.signal, timeoutMs: client.pace.ms('probe') })).stdout
      .toString()
      .trim();
  const [remote, list] = await Promise.all([scope.remote ?? output('get-default'), output('list', '--format=json')]);
  if (list === '') return undefined;
  const remotes = z.record(z.string(), z.object({ Project: z.string().optional() })).parse(JSON.parse(list));
  const fromEnvironment = client.backend.driver === 'incus' ? scope.env.INCUS_PROJECT : undefined;
  return { remote, project: scope.project || fromEnvironment || remotes[remote]?.Project || 'default' };
}

// Ubuntu Server ships an `lxc` that installs the LXD snap when it is run.
function isOnlyInstallerStub(): boolean {
  return existsSync('/usr/share/lxd-installer') && !existsSync('/snap/bin/lxc');
}
