// A VM's data disks are custom volumes, which the backend would keep. The guest's configuration names them before they
// exist, and they are deleted before it is, so whoever finds the guest finds them.
import * as z from 'zod';
import type { GuestDisk } from '../../agent/hardware.js';
import { MachineError } from '../../source/errors.js';
import type { GuestSpec } from '../driver.js';
import type { LxdClient } from './client.js';
import { ANSWERS } from './errors.js';

const DISKS_KEY = 'user.bootcheck.disks';

const instanceSchema = z.object({
  config: z.record(z.string(), z.string()),
  expanded_devices: z.record(z.string(), z.record(z.string(), z.string())),
  location: z.string(),
});

interface Place {
  /** That of the root disk. */
  pool: string;
  /** The flag that names the guest's cluster member, if it is in a cluster. */
  target: string[];
  ids: string[];
  attached: string[];
}

export function disksConfig({ disks = [] }: GuestSpec): Record<string, string> {
  return disks.length > 0 ? { [DISKS_KEY]: disks.map(({ id }) => id).join(' ') } : {};
}

export async function createDisks(client: LxdClient, spec: GuestSpec, signal?: AbortSignal): Promise<void> {
  const { name, disks = [] } = spec;
  if (disks.length === 0) return;
  const place = await requirePlace(client, name, signal);
  for (const { id, bytes, attachedBy } of disks) {
    const volume = [client.at(place.pool), volumeName(name, id), ...place.target];
    const args = ['storage', 'volume', 'create', ...volume, '--type=block', `size=${bytes}`];
    await client.call(args, { signal, accept: ANSWERS.alreadyExists });
    if (!attachedBy) await attach(client, name, id, place, signal);
  }
}

export async function attachDisk(
  client: LxdClient,
  name: string,
  disk: GuestDisk,
  signal?: AbortSignal,
): Promise<void> {
  await attach(client, name, disk.id, await requirePlace(client, name, signal), signal);
}

/** Turns the guest off if it has any, since a volume in use cannot be deleted. */
export async function destroyDisks(client: LxdClient, name: string, signal?: AbortSignal): Promise<void> {
  const place = await findPlace(client, name, signal);
  if (!place?.ids.length) return;
  await client.call(['stop', '--force', client.at(name)], { signal, accept: ANSWERS.alreadyStopped });
  if (place.attached.length > 0) {
    const args = ['config', 'device', 'remove', client.at(name), ...place.attached];
    await client.call(args, { signal, accept: ANSWERS.noSuchDevice });
  }
  for (const id of place.ids) {
    const args = ['storage', 'volume', 'delete', client.at(place.pool), volumeName(name, id), ...place.target];
    await client.call(args, { signal, accept: ANSWERS.noSuchFile });
  }
}

/** The device's name becomes the end of the disk's serial number. */
async function attach(client: LxdClient, name: string, id: string, place: Place, signal?: AbortSignal): Promise<void> {
  const device = [id, 'disk', `pool=${place.pool}`, `source=${volumeName(name, id)}`];
  await client.call(['config', 'device', 'add', client.at(name), ...device], { signal, accept: ANSWERS.alreadyExists });
}

function volumeName(guest: string, id: string): string {
  return `${guest}-${id}`;
}

async function requirePlace(client: LxdClient, name: string, signal?: AbortSignal): Promise<Place> {
  const place = await findPlace(client, name, signal);
  if (!place) throw new MachineError(`the guest ${name} was removed before it got its disks`);
  return place;
}

async function findPlace(client: LxdClient, name: string, signal?: AbortSignal): Promise<Place | undefined> {
  const instance = await client.query(`/1.0/instances/${name}`, { signal, accept: 'gone' });
  if (instance === undefined) return undefined;
  const { config, expanded_devices: devices, location } = instanceSchema.parse(instance);
  const ids = config[DISKS_KEY]?.split(' ') ?? [];
  return {
    pool: Object.values(devices).find(({ path }) => path === '/')?.pool ?? '',
    target: location && location !== 'none' ? [`--target=${location}`] : [],
    ids,
    attached: ids.filter((id) => id in devices),
  };
}
