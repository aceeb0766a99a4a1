// How a guest gets the `cloudConfig` of its spec, as early in its first boot as can be.
import * as z from 'zod';
import type { GuestSpec } from '../driver.js';
import type { LxdClient } from './client.js';

export const SEED_DEVICE = 'bootcheck-seed';
const SEED_FOLDER = '/var/lib/cloud/seed/';

const metadataSchema = z.looseObject({ templates: z.record(z.string(), z.unknown()).nullish() });

export function seedConfig({ cloudConfig }: GuestSpec): Record<string, string> {
  if (cloudConfig === undefined) return {};
  // The first key beats a profile's user-data under either of its names. With the second, NoCloud runs it in the first
  // stage, before there is a network.
  return { 'cloud-init.user-data': cloudConfig, 'user.meta-data': 'dsmode: local' };
}

/** A disc is there from the start. The other ways into a VM need its agent, which udev starts while cloud-init does. */
export function seedDevices({ cloudConfig, kind }: GuestSpec): Record<string, object> {
  if (cloudConfig === undefined || kind !== 'vm') return {};
  return { [SEED_DEVICE]: { type: 'disk', source: 'cloud-init:config' } };
}

/** A VM's agent reboots it after it has written a seed from the image's templates. */
export async function dropSeedTemplates(client: LxdClient, name: string, signal?: AbortSignal): Promise<void> {
  const metadata = metadataSchema.parse(await client.query(`/1.0/instances/${name}/metadata`, { signal }));
  const all = Object.entries(metadata.templates ?? {});
  const others = all.filter(([path]) => !path.startsWith(SEED_FOLDER));
  if (others.length === all.length) return;
  const input = JSON.stringify({ ...metadata, templates: Object.fromEntries(others) });
  await client.call(['config', 'metadata', 'edit', client.at(name)], { input, signal });
}
