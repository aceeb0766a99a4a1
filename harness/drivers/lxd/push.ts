import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import type { OverlayFile } from '../../agent/overlay.js';
import type { LxdClient } from './client.js';

/** One call a folder. A recursive push would give the guest's own folders the host user's owner and mode. */
export async function pushFiles(
  client: LxdClient,
  name: string,
  files: readonly OverlayFile[],
  signal?: AbortSignal,
): Promise<void> {
  const staging = await mkdtemp(join(tmpdir(), `${name}-`));
  try {
    const folders = new Map<string, string[]>();
    for (const { path, content, mode = 0o644 } of files) {
      const folder = posix.dirname(path);
      const staged = join(staging, path);
      await mkdir(join(staging, folder), { recursive: true });
      await writeFile(staged, content);
      await chmod(staged, mode);
      folders.set(folder, [...(folders.get(folder) ?? []), staged]);
    }
    const pushes = [...folders].map(([folder, staged]) =>
      client.call(
        ['file', 'push', '-q', '-p', '--uid=0', '--gid=0', ...staged, client.at(posix.join(name, folder, '/'))],
        {
          signal,
        },
      ),
    );
    await Promise.allSettled(pushes);
    await Promise.all(pushes);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
