import * as z from 'zod';
import { DEFAULT_RELEASE, ubuntuRelease } from '../../distros/ubuntu.js';
import type { Backend, Driver, DriverOptions, GuestSpec, GuestState, ListedGuest } from '../driver.js';
import { LxdClient } from './client.js';
import { attachDisk, createDisks, destroyDisks, disksConfig } from './disks.js';
import { ANSWERS } from './errors.js';
import { execInGuest } from './exec.js';
import { pushFiles } from './push.js';
import { dropSeedTemplates, SEED_DEVICE, seedConfig, seedDevices } from './seed.js';

const LABEL_PREFIX = 'user.bootcheck.';
const CONSOLE_BYTES = 256 * 1024;

const instanceSchema = z.object({ name: z.string(), status: z.string(), config: z.record(z.string(), z.string()) });

export function lxdDriver(backend: Backend, options?: DriverOptions): Driver {
  const client = new LxdClient(backend, options);
  const { pace } = client;
  /** What is known of a guest need not be asked. */
  const made = new Map<string, GuestSpec>();
  const unstarted = new Set<string>();
  return {
    backend,
    pace,
    resolveImage(image = DEFAULT_RELEASE): string {
      const release = ubuntuRelease(image);
      if (release) return client.dialect.ubuntuImage(release);
      return image.includes(':') ? image : client.at(image);
    },
    create(spec, signal): Promise<void> {
      made.set(spec.name, spec);
      unstarted.add(spec.name);
      return createGuest(client, spec, signal);
    },
    async start(name, signal): Promise<void> {
      unstarted.delete(name);
      const options = { signal, timeoutMs: pace.ms('boot'), accept: ANSWERS.alreadyRunning };
      await client.call(['start', client.at(name)], options).catch(async (error) => {
        // Debian's LXD lacks the program that makes the disc. Its own datasource then serves, a stage later.
        if (!client.dialect.hasDatasource || !ANSWERS.noDiscMaker.test(error.message)) throw error;
        await client.call(['config', 'device', 'remove', client.at(name), SEED_DEVICE], { signal });
        await client.call(['start', client.at(name)], options);
      });
    },
    async stop(name, signal): Promise<void> {
      const args = ['stop', client.at(name), `--timeout=${Math.ceil(pace.seconds('call'))}`];
      await client.call(args, { signal, timeoutMs: pace.ms('shutdown'), accept: ANSWERS.alreadyStopped });
    },
    async state(name, signal): Promise<GuestState> {
      const instance = await client.query(`/1.0/instances/${name}`, { signal, accept: 'gone' });
      return instance === undefined ? 'missing' : listed(instanceSchema.parse(instance)).state;
    },
    exec: (name, argv, options) => execInGuest(client, name, argv, options),
    push: (name, files, signal) => pushFiles(client, name, files, { isNew: unstarted.has(name), signal }),
    async pull(name, path, keepBytes, signal): Promise<Buffer | undefined> {
      const { exitCode, stdout } = await client.call(['file', 'pull', '-q', client.at(name + path), '-'], {
        signal,
        keepBytes,
        accept: ANSWERS.noSuchFile,
      });
      return exitCode === 0 ? stdout : undefined;
    },
    terminalCommand: (name) => ({ argv: client.argv(['exec', client.at(name), '--']), env: backend.env }),
    address: async (name, signal) => (await import('./address.js')).findAddress(client, name, signal),
    attachDisk: (name, disk, signal) => attachDisk(client, name, disk, signal),
    async console(name, signal): Promise<string | undefined> {
      if (made.get(name)?.kind === 'container') return undefined;
      // Only Incus keeps a VM's log, and 6.0.0 does not.
      const { exitCode, stdout } = await client.run(['console', '--show-log', client.at(name)], { signal });
      return exitCode === 0 ? stdout.subarray(-CONSOLE_BYTES).toString() : undefined;
    },
    async label(name, labels, signal): Promise<void> {
      const settings = Object.entries(labelConfig(labels)).map(([key, value]) => `${key}=${value}`);
      await client.call(['config', 'set', client.at(name), ...settings], { signal });
    },
    list: async (signal) =>
      instanceSchema
        .array()
        .parse(await client.query('/1.0/instances?recursion=1', { signal }))
        .map(listed),
    async destroy(name, signal): Promise<boolean> {
      if (!made.has(name) || made.get(name)?.disks?.length) await destroyDisks(client, name, signal);
      const { exitCode } = await client.call(['delete', '--force', client.at(name)], {
        signal,
        accept: 'gone',
      });
      return exitCode === 0;
    },
  };
}

async function createGuest(client: LxdClient, spec: GuestSpec, signal?: AbortSignal): Promise<void> {
  // The name is random, so a guest that has it is one that an earlier try made.
  const options = { signal, timeoutMs: client.pace.ms('image'), accept: new RegExp(`"${spec.name}" already exists`) };
  const config = {
    ...labelConfig(spec.labels),
    ...seedConfig(spec),
    ...disksConfig(spec),
    'limits.cpu': spec.cpus?.toString(),
    'limits.memory': spec.memoryBytes?.toString(),
  };
  const devices = seedDevices(spec);
  const args = [
    ...['init', '-q'],
    ...(spec.kind === 'vm' ? ['--vm'] : []),
    ...(spec.profiles ?? []).map((profile) => `--profile=${profile}`),
    ...(spec.network ? [`--network=${spec.network}`] : []),
    ...(spec.target ? [`--target=${spec.target}`] : []),
    ...['--', spec.image, client.at(spec.name)],
  ];
  await client.call(args, { ...options, input: JSON.stringify({ config, devices }) });
  if (SEED_DEVICE in devices) await dropSeedTemplates(client, spec.name, signal);
  await createDisks(client, spec, signal);
  if (spec.diskBytes) {
    const size = `size=${spec.diskBytes}`;
    await client.call(['config', 'device', 'override', client.at(spec.name), 'root', size], {
      signal,
      accept: ANSWERS.alreadyExists,
    });
  }
}

function listed({ name, status, config }: z.output<typeof instanceSchema>): ListedGuest {
  const states: Record<string, GuestState> = { Running: 'running', Stopped: 'stopped' };
  return { name, state: states[status] ?? 'changing', labels: labelsIn(config) };
}

/** Labels as keys of an instance's configuration. */
function labelConfig(labels: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [LABEL_PREFIX + key, value]));
}

function labelsIn(config: Record<string, string>): Record<string, string> {
  const labels = Object.entries(config).filter(([key]) => key.startsWith(LABEL_PREFIX));
  return Object.fromEntries(labels.map(([key, value]) => [key.slice(LABEL_PREFIX.length), value]));
}
