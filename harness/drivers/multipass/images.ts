import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { Deadline } from '../../host/deadline.js';
import { MachineError, messageOf } from '../../source/errors.js';
import type { Backend, DriverOptions, GuestSpec } from '../driver.js';
import { type ImageStore, isPreparedImage } from '../images.js';
import { MultipassClient, parseAnswer } from './client.js';

const foundSchema = z.object({
  images: z.record(z.string(), z.object({ version: z.string(), hash: z.string().optional() })),
});

/** Multipass cannot make an image of an instance, so a prepared image is a stopped instance that is only cloned. */
export function multipassImages(backend: Backend, options?: DriverOptions): ImageStore {
  const client = new MultipassClient(backend.env, options);
  const remove: ImageStore['remove'] = async (name, signal): Promise<void> => {
    await client.call(['delete', '--purge', name], { signal, accept: 'gone' });
  };
  return {
    identify: async ({ image }, signal) => ({ image, version: await imageVersion(client, image, signal) }),
    list: async (signal) =>
      (await client.instances(signal))
        .filter(({ name, state }) => isPreparedImage(name) && state !== 'Deleted')
        .map(({ name }) => name),
    async save(guest, name, signal): Promise<void> {
      // A deleted instance keeps its name until it is purged.
      if ((await client.state(name, signal)) === 'Deleted') await remove(name, signal);
      await client.call(['clone', guest, '--name', name], { signal, wait: 'image', accept: /already exists/ });
    },
    remove,
  };
}

/** Leaves the guest stopped. It has its image's `--cloud-init`, not the spec's. */
export async function cloneImage(client: MultipassClient, spec: GuestSpec, signal?: AbortSignal): Promise<void> {
  const { name, image, cpus = 1, memoryBytes = 2 ** 30 } = spec;
  await client.call(['clone', image, '--name', name], { signal, wait: 'image' });
  // The image has the sizes of whichever scenario built it. The disk's is part of its name.
  for (const setting of [`cpus=${cpus}`, `memory=${memoryBytes}`]) {
    await client.call(['set', `local.${name}.${setting}`], { signal });
  }
}

/** A text that changes when the content behind a release's name, a file or a URL does. */
async function imageVersion(client: MultipassClient, image: string, signal?: AbortSignal): Promise<string> {
  if (isPreparedImage(image)) return image;
  try {
    if (image.startsWith('file:')) return await hashOfFile(new URL(image), signal);
    if (/^https?:/.test(image)) {
      const deadline = new Deadline('its server', signal);
      return await deadline.run((until) => versionOfUrl(image, until), client.pace.ms('call'));
    }
    const { images } = parseAnswer(foundSchema, await client.call(['find', image, '--format', 'json'], { signal }));
    const versions = Object.values(images).map(({ version, hash }) => hash || version);
    if (versions.length === 0) throw new Error('Multipass does not list it');
    return versions.join();
  } catch (cause) {
    signal?.throwIfAborted();
    throw new MachineError(`cannot tell the version of the image ${image}: ${messageOf(cause)}`, { cause });
  }
}

async function hashOfFile(file: URL, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash, { signal });
  return hash.digest('hex');
}

async function versionOfUrl(url: string, signal?: AbortSignal): Promise<string> {
  const { ok, status, headers } = await fetch(url, { method: 'HEAD', signal });
  if (!ok) throw new Error(`its server answers ${status}`);
  // A server that dates nothing may have changed it at any time.
  return headers.get('etag') ?? headers.get('last-modified') ?? new Date().toISOString();
}
