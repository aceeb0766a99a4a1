import { z } from 'zod';
import type { Backend } from '../driver.js';
import { type ImageStore, isPreparedImage } from '../images.js';
import { LxdClient } from './client.js';

const PUBLISH_TIMEOUT_MS = 30 * 60_000;
const PROPERTY = 'bootcheck.image';

const imagesSchema = z.array(
  z.object({ fingerprint: z.string(), properties: z.record(z.string(), z.string()).nullable() }),
);

export function lxdImages(backend: Backend): ImageStore {
  const client = new LxdClient(backend);
  const ours = async (signal?: AbortSignal): Promise<{ name: string; fingerprint: string }[]> =>
    imagesSchema
      .parse((await client.query('/1.0/images?recursion=1', { signal })) ?? [])
      .map(({ fingerprint, properties }) => ({ fingerprint, name: properties?.[PROPERTY] ?? '' }))
      .filter(({ name }) => isPreparedImage(name));
  return {
    list: async (signal) => (await ours(signal)).map(({ name }) => name),
    async save(guest, name, signal): Promise<void> {
      const args = [
        'publish',
        '-q',
        client.at(guest),
        client.at(),
        `--alias=${name}`,
        '--compression=none',
        `${PROPERTY}=${name}`,
      ];
      // Another host on the same remote may have been quicker.
      await client.call(args, { signal, timeoutMs: PUBLISH_TIMEOUT_MS, accept: /alias.*already exist/i });
    },
    async remove(name, signal): Promise<void> {
      for (const image of await ours(signal)) {
        if (image.name === name) await client.call(['image', 'delete', client.at(image.fingerprint)], { signal });
      }
    },
  };
}
