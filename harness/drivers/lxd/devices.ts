import * as z from 'zod';
import { shellCommand } from '../../host/shell-quote.js';
import type { Backend, Problem } from '../driver.js';
import type { CallOptions, LxdClient } from './client.js';

const profilesSchema = z.array(
  z.object({ name: z.string(), devices: z.record(z.string(), z.record(z.string(), z.string())).nullable() }),
);
const poolsSchema = z.array(z.object({ name: z.string() })).nullish();
const networksSchema = z.array(z.object({ name: z.string(), managed: z.boolean() })).nullish();

type Profile = z.output<typeof profilesSchema>[number];

interface MissingDevices {
  /** What the default profile lacks of a root disk and a network, with the commands that add them. */
  lacks?: Problem;
  /** Some profile has a root disk. */
  canBoot: boolean;
}

export async function findMissingDevices(client: LxdClient, options: CallOptions): Promise<MissingDevices> {
  const profiles = profilesSchema.parse(await client.query('/1.0/profiles?recursion=1', options));
  const profile = profiles.find(({ name }) => name === 'default');
  const missing = [...(hasRootDisk(profile) ? [] : ['root disk']), ...(hasNetwork(profile) ? [] : ['network'])];
  if (missing.length === 0) return { canBoot: true };
  const problem = `the default profile of project ${client.backend.project} has no ${missing.join(' and no ')}`;
  return { lacks: { problem, fix: await commandsFor(client, profile, options) }, canBoot: profiles.some(hasRootDisk) };
}

async function commandsFor(client: LxdClient, profile: Profile | undefined, options: CallOptions): Promise<string> {
  const { backend, dialect } = client;
  const [pool] = poolsSchema.parse(await client.query('/1.0/storage-pools?recursion=1', options)) ?? [];
  if (!pool && !isRemote(backend)) return dialect.fixes['not-initialised'];
  // `init --auto` leaves the profile alone once there is a pool.
  const networks = networksSchema.parse(await client.query('/1.0/networks?recursion=1', options));
  const network = networks?.find(({ managed }) => managed);
  const [poolName, networkName] = [pool?.name ?? 'default', network?.name ?? `${backend.driver}br0`];
  const at = (name: string): string => (isRemote(backend) ? client.at(name) : name);
  const project = backend.project === 'default' ? [] : [`--project=${backend.project}`];
  const addDevice = ['profile', 'device', 'add', ...project, at('default')];
  const steps: string[][] = [];
  if (!hasRootDisk(profile)) {
    if (!pool) steps.push(['storage', 'create', at(poolName), 'dir']);
    steps.push([...addDevice, 'root', 'disk', 'path=/', `pool=${poolName}`]);
  }
  if (!hasNetwork(profile)) {
    if (!network) steps.push(['network', 'create', at(networkName)]);
    steps.push([...addDevice, 'eth0', 'nic', `network=${networkName}`]);
  }
  return steps.map((words) => shellCommand([dialect.program, ...words])).join(' && ');
}

function hasRootDisk(profile?: Profile): boolean {
  return Object.values(profile?.devices ?? {}).some(({ path }) => path === '/');
}

function hasNetwork(profile?: Profile): boolean {
  return Object.values(profile?.devices ?? {}).some(({ type }) => type === 'nic');
}

export function isRemote({ remote = 'local' }: Backend): boolean {
  return remote !== 'local';
}
