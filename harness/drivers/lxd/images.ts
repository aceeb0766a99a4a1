import * as z from 'zod';
import { MachineError } from '../../source/errors.js';
import type { Backend, DriverOptions } from '../driver.js';
import { type BaseImage, type ImageStore, isPreparedImage } from '../images.js';
import { LxdClient } from './client.js';

const PROPERTY = 'bootcheck.image';

const imagesSchema = z.array(
  z.object({ fingerprint: z.string(), properties: z.record(z.string(), z.string()).nullable() }),
);

export function lxdImages(backend: Backend, options?: DriverOptions): ImageStore {
  const client = new LxdClient(backend, options);
  const ours = async (signal?: AbortSignal): Promise<{ name: string; fingerprint: string }[]> =>
    imagesSchema
      .parse((await client.query('/1.0/images?recursion=1', { signal })) ?? [])
      .map(({ fingerprint, properties }) => ({ fingerprint, name: properties?.[PROPERTY] ?? '' }))
      .filter(({ name }) => isPreparedImage(name));
  return {
    async identify({ image, kind }, signal): Promise<BaseImage> {
      const { stdout } = await client.call(['image', 'info', ...(kind === 'vm' ? ['--vm'] : []), '--', image], {
        signal,
      });
      const version = /^Fingerprint: (\w+)$/m.exec(stdout.toString())?.[1];
      if (!version) throw new MachineError(`${client.dialect.title} gave no fingerprint for ${image}`);
      // By its alias, the server would take an older copy from its cache.
      return { version, image: image.replace(/:.*/s, `:${version}`) };
    },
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
      await client.call(args, { signal, timeoutMs: client.pace.ms('image'), accept: /alias.*already exist/i });
    },
    async remove(name, signal): Promise<void> {
      for (const image of await ours(signal)) {
        if (image.name !== name) continue;
        await client.call(['image', 'delete', client.at(image.fingerprint)], { signal, accept: /not found/i });
      }
    },
  };
}
