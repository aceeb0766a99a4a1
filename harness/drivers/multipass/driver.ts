import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { DEFAULT_RELEASE, ubuntuRelease } from '../../distros/ubuntu.js';
import { type ProgramResult, ProgramTimeoutError } from '../../host/program.js';
import { MachineError, UsageError } from '../../source/errors.js';
import { type Backend, type Driver, type DriverOptions, mayPass, UnreachableError } from '../driver.js';
import { isPreparedImage } from '../images.js';
import { Outage } from '../outage.js';
import { complaintOf, guestState, MultipassClient, parseAnswer } from './client.js';
import { cloneImage } from './images.js';
import { DAEMON_TIMEOUT_SECONDS, launch, withLaunchLock } from './launch.js';
import { CUT, type RunOptions, Session } from './session.js';

const NO_FILE = 44;
const WRITE_FILE = 'mkdir -p "$(dirname "$1")" && umask 077 && cat >"$1" && chmod "$2" "$1"';
const READ_FILE = `[ -e "$1" ] || exit ${NO_FILE}; head -c "$2" <"$1"`;

const infoSchema = z.object({ info: z.record(z.string(), z.object({ ipv4: z.array(z.string()) })) });

export function multipassDriver(backend: Backend, options?: DriverOptions): Driver {
  const client = new MultipassClient(backend.env, options);
  const { pace } = client;
  const sessions = new Map<string, Session>();
  const session = (name: string): Session => {
    const known = sessions.get(name) ?? new Session(client, name);
    sessions.set(name, known);
    return known;
  };

  const runOwn = async (name: string, argv: string[], options: Partial<RunOptions>): Promise<ProgramResult> => {
    const result = await session(name).run(argv, { ...options, timeoutMs: pace.ms('call') });
    if (result.exitCode === CUT) throw new UnreachableError('multipass: the connection was cut', 'cut-off');
    return result;
  };

  const driver: Driver = {
    backend,
    pace,
    resolveImage,

    async create(spec, signal): Promise<void> {
      if (isPreparedImage(spec.image)) {
        await withLaunchLock(client, () => cloneImage(client, spec, signal), signal);
        return driver.start(spec.name, signal);
      }
      session(spec.name).hasNeverLoggedIn = !(await launch(client, spec, signal));
    },

    // This lasts until Multipass has logged in. If it has not when either side gives up, `exec` reports a lock-out.
    async start(name, signal): Promise<void> {
      session(name).hasNeverLoggedIn = true;
      const args = ['start', '--timeout', `${DAEMON_TIMEOUT_SECONDS}`, name];
      try {
        await client.call(args, { signal, accept: 'went-off', wait: 'boot' });
        session(name).hasNeverLoggedIn = false;
      } catch (error) {
        if (!(error instanceof ProgramTimeoutError)) throw error;
      }
    },

    async stop(name, signal): Promise<void> {
      // A guest that Multipass has not logged in to can only be turned off.
      const isChanging = (await driver.state(name, signal)) === 'changing';
      await client.call(['stop', ...(isChanging ? ['--force'] : []), name], { signal, wait: 'shutdown' });
    },

    state: async (name, signal) => guestState(await client.state(name, signal)),

    exec: (name, argv, options) => session(name).run(argv, options),

    async push(name, files, signal): Promise<void> {
      const outage = new Outage(() => pace.ms('outage'));
      for (const { path, content, mode = 0o644 } of files) {
        const argv = ['sh', '-c', WRITE_FILE, 'sh', path, mode.toString(8)];
        const write = (): Promise<ProgramResult> => runOwn(name, argv, { input: content, signal });
        const result = await outage.retry(write, { isPassing: mayPass, signal });
        if (result.exitCode !== 0) throw new MachineError(`cannot write ${path} in the guest: ${complaintOf(result)}`);
      }
    },

    async pull(name, path, maxBytes, signal): Promise<Buffer | undefined> {
      const argv = ['sh', '-c', READ_FILE, 'sh', path, `${maxBytes}`];
      const result = await runOwn(name, argv, { signal, despiteLockOut: true });
      if (result.exitCode === NO_FILE) return undefined;
      if (result.exitCode !== 0) throw new MachineError(`cannot read ${path} in the guest: ${complaintOf(result)}`);
      return result.stdout;
    },

    terminalCommand: (name) => ({
      argv: ['multipass', 'exec', '--no-map-working-directory', name, '--', 'sudo', '-H', 'env', '--chdir=/root'],
      env: backend.env,
    }),

    async address(name, signal): Promise<string | undefined> {
      // `info` has the daemon log in, which a locked guest can stall.
      await runOwn(name, ['true'], { signal, despiteLockOut: true });
      const { info } = parseAnswer(infoSchema, await client.call(['info', name, '--format', 'json'], { signal }));
      return info[name]?.ipv4.find((address) => /^[\d.]+$/.test(address));
    },

    label: async () => {},

    list: async (signal) =>
      (await client.instances(signal)).map(({ name, state }) => ({ name, state: guestState(state) })),

    // Never a bare `multipass purge`, which destroys every deleted instance, whoever made it.
    async destroy(name, signal): Promise<boolean> {
      const { exitCode } = await client.call(['delete', '--purge', name], { signal, accept: 'gone' });
      sessions.delete(name);
      return exitCode === 0;
    },
  };
  return driver;
}

function resolveImage(image: string = DEFAULT_RELEASE): string {
  if (image.startsWith('-')) throw new UsageError(`"${image}" is not the name of an image`);
  if (/^\.{0,2}\//.test(image)) return pathToFileURL(image).href;
  return ubuntuRelease(image) ?? image.replace(/^ubuntu-daily:/, 'daily:');
}
