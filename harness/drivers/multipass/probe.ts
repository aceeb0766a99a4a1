import * as z from 'zod';
import { ProgramMissingError, type ProgramResult } from '../../host/program.js';
import { type Environment, pickVariables } from '../../host/settings.js';
import { MachineError } from '../../source/errors.js';
import type { BackendProbe } from '../driver.js';
import { SILENT_SNAP } from '../snap.js';
import { complaintOf, MultipassClient, parseAnswer } from './client.js';

// Older ones drop empty arguments of `exec`, and cannot purge a guest that ignores a shutdown.
const MIN_VERSION = '1.14';
/** They choose the client, its daemon, and the certificate by which the daemon knows it. */
const CLIENT_VARIABLES = ['PATH', 'MULTIPASS_SERVER_ADDRESS', 'XDG_DATA_HOME'];

const FIXES = {
  darwin: {
    install: 'brew install --cask multipass',
    upgrade: 'brew upgrade --cask multipass',
    start: 'sudo launchctl kickstart -k system/com.canonical.multipassd',
    permit: 'sudo dseditgroup -o edit -a "$USER" admin',
  },
  linux: {
    install: 'sudo snap install multipass',
    upgrade: 'sudo snap refresh multipass',
    start: 'sudo snap restart multipass',
    permit: 'sudo usermod -aG sudo "$USER", then log in again',
  },
};

const AUTHENTICATE = 'multipass authenticate  # after its first user has run: multipass set local.passphrase';

const versionSchema = z.object({ multipass: z.string() });

export async function probeMultipass(signal?: AbortSignal, from: Environment = process.env): Promise<BackendProbe> {
  const env = pickVariables(from, CLIENT_VARIABLES);
  const client = new MultipassClient(env);
  const ask = (...args: string[]): Promise<ProgramResult> =>
    client.run(args, { timeoutMs: client.pace.ms('probe'), signal });
  const fixes = FIXES[process.platform === 'darwin' ? 'darwin' : 'linux'];
  const driver = 'multipass';
  try {
    // `version` succeeds with the daemon down, so only `list` shows that it answers.
    const [told, listed] = await Promise.all([
      ask('version', '--format', 'json'),
      ask('list', '--format', 'json', '--no-ipv4'),
    ]);
    if (told.exitCode === 0 && told.stdout.length === 0) return { driver, state: 'no-permission', ...SILENT_SNAP };
    const version = told.exitCode === 0 ? parseAnswer(versionSchema, told).multipass : undefined;
    if (version && version.localeCompare(MIN_VERSION, 'en', { numeric: true }) < 0) {
      const problem = `Multipass ${version} is too old: ${MIN_VERSION} or later is needed`;
      return { driver, version, state: 'not-installed', problem, fix: fixes.upgrade };
    }
    if (listed.exitCode === 0) return { driver, version, state: 'ready', backend: { driver, env }, kinds: ['vm'] };
    const problem = complaintOf(listed);
    if (/not authenticated/.test(problem)) {
      return { driver, version, state: 'no-permission', problem, fix: AUTHENTICATE };
    }
    if (/access denied|Permission denied/.test(problem)) {
      return { driver, version, state: 'no-permission', problem, fix: fixes.permit };
    }
    return { driver, version, state: 'daemon-down', problem, fix: fixes.start };
  } catch (error) {
    if (!(error instanceof MachineError)) throw error;
    return error instanceof ProgramMissingError
      ? { driver, state: 'not-installed', problem: error.message, fix: fixes.install }
      : { driver, state: 'daemon-down', problem: error.message, fix: fixes.start };
  }
}
