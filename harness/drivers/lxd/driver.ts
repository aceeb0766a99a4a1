import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import type { Backend, Driver, GuestSpec, GuestState, ListedGuest } from '../driver.js';
import { DEFAULT_RELEASE, ubuntuRelease } from '../ubuntu.js';
import { LxdClient } from './client.js';
import { MESSAGES } from './dialect.js';
import { execInGuest } from './exec.js';
import { pushFiles } from './push.js';

// Creating a guest may download its image first.
const CREATE_TIMEOUT_MS = 30 * 60_000;
const LABEL_PREFIX = 'user.bootcheck.';

const instanceSchema = z.object({ name: z.string(), status: z.string(), config: z.record(z.string(), z.string()) });
const networkSchema = z.object({
  network: z
    .record(z.string(), z.object({ addresses: z.array(z.object({ address: z.string() })).nullable() }))
    .nullable(),
});

export function lxdDriver(backend: Backend): Driver {
  const client = new LxdClient(backend);
  return {
    backend,
    resolveImage(image = DEFAULT_RELEASE): string {
      const release = ubuntuRelease(image);
      if (release) return client.dialect.ubuntuImage(release);
      return image.includes(':') ? image : client.at(image);
    },
    create: (spec, signal) => create(client, spec, signal),
    async start(name, signal): Promise<void> {
      await client.call(['start', client.at(name)], { signal, accept: MESSAGES.alreadyRunning });
    },
    async stop(name, signal): Promise<void> {
      await client.call(['stop', client.at(name), '--timeout=100'], { signal, accept: MESSAGES.alreadyStopped });
    },
    async state(name, signal): Promise<GuestState> {
      const instance = await client.query(`/1.0/instances/${name}`, { signal, accept: MESSAGES.missing });
      return instance === undefined ? 'missing' : listed(instanceSchema.parse(instance)).state;
    },
    exec: (name, argv, options) => execInGuest(client, name, argv, options),
    push: (name, files, signal) => pushFiles(client, name, files, signal),
    async pull(name, path, keepBytes, signal): Promise<Buffer | undefined> {
      const { exitCode, stdout } = await client.call(['file', 'pull', '-q', client.at(name + path), '-'], {
        signal,
        keepBytes,
        accept: MESSAGES.noSuchFile,
      });
      return exitCode === 0 ? stdout : undefined;
    },
    terminalCommand: (name) => ({ argv: client.argv(['exec', client.at(name), '--']), env: backend.env }),
    async address(name, signal): Promise<string | undefined> {
      if (backend.sandbox) return undefined;
      const { network } = networkSchema.parse(await client.query(`/1.0/instances/${name}/state`, { signal }));
      return Object.values(network ?? {})
        .flatMap(({ addresses }) => addresses ?? [])
        .find(({ address }) => isOnHostNetwork(address))?.address;
    },
    async label(name, labels, signal): Promise<void> {
      const settings = Object.entries(labelConfig(labels)).map(([key, value]) => `${key}=${value}`);
      await client.call(['config', 'set', client.at(name), ...settings], { signal });
    },
    async list(signal): Promise<ListedGuest[]> {
      return z
        .array(instanceSchema)
        .parse(await client.query('/1.0/instances?recursion=1', { signal }))
        .map(listed);
    },
    async destroy(name, signal): Promise<boolean> {
      const { exitCode } = await client.call(['delete', '--force', client.at(name)], {
        signal,
        accept: MESSAGES.missing,
      });
      return exitCode === 0;
    },
  };
}

async function create(client: LxdClient, spec: GuestSpec, signal?: AbortSignal): Promise<void> {
  const config = {
    ...labelConfig(spec.labels),
    // This key beats a profile's user-data under either of its names.
    'cloud-init.user-data': spec.cloudConfig,
    'limits.cpu': spec.cpus?.toString(),
    'limits.memory': spec.memoryBytes?.toString(),
  };
  const args = [
    ...['init', '-q'],
    ...(spec.kind === 'vm' ? ['--vm'] : []),
    ...(spec.profiles ?? []).map((profile) => `--profile=${profile}`),
    ...(spec.network ? [`--network=${spec.network}`] : []),
    ...(spec.target ? [`--target=${spec.target}`] : []),
    ...['--', spec.image, client.at(spec.name)],
  ];
  // The name is random, so a guest that has it is one that an earlier try made.
  const options = { signal, timeoutMs: CREATE_TIMEOUT_MS, accept: new RegExp(`"${spec.name}" already exists`) };
  await client.call(args, { ...options, input: JSON.stringify({ config }) });
  if (spec.diskBytes) {
    await client.call(['config', 'device', 'override', client.at(spec.name), 'root', `size=${spec.diskBytes}`], {
      signal,
    });
  }
}

function labelConfig(labels: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [LABEL_PREFIX + key, value]));
}

function listed({ name, status, config }: z.output<typeof instanceSchema>): ListedGuest {
  const states: Record<string, GuestState> = { Running: 'running', Stopped: 'stopped' };
  const labels = Object.entries(config)
    .filter(([key]) => key.startsWith(LABEL_PREFIX))
    .map(([key, value]) => [key.slice(LABEL_PREFIX.length), value]);
  return { name, state: states[status] ?? 'changing', labels: Object.fromEntries(labels) };
}

function isOnHostNetwork(address: string): boolean {
  if (!ipaddr.IPv4.isValid(address)) return false;
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal)
    .some(({ cidr }) => cidr && ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(cidr)));
}
