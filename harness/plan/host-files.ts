import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, posix, resolve } from 'node:path';
import type { OverlayFile } from '../agent/overlay.js';
import { messageOf, UsageError } from '../source/errors.js';
import type { Location } from '../source/location.js';

/** Limit: a `copy` step. */
const MAX_BYTES = 256 * 1024 * 1024;
/** Limit: files of a `copy` step. */
const MAX_FILES = 2000;

interface Copy {
  /** A file or a folder on the host. */
  copy: string;
  /** A file goes into `to` if that ends in a slash. */
  to: string;
  /** Otherwise 0755 for an executable file and 0644 for any other, whatever this host's umask. */
  mode?: string;
}

/** Reads what is to be copied into a guest. */
export async function readHostFiles(
  { copy, to, mode }: Copy,
  baseDir: string,
  location?: Location,
): Promise<OverlayFile[]> {
  const from = resolve(baseDir, copy);
  const files: OverlayFile[] = [];
  let bytes = 0;
  const add = async (source: string, path: string): Promise<void> => {
    const stats = await stat(source);
    if (stats.isDirectory()) {
      for (const name of (await readdir(source)).sort()) await add(join(source, name), posix.join(path, name));
      return;
    }
    if (!stats.isFile()) throw new Error(`${source} is not a regular file`);
    bytes += stats.size;
    if (bytes > MAX_BYTES || files.length >= MAX_FILES)
      throw new Error(`it is past the limit of 256 MiB or ${MAX_FILES} files`);
    files.push({
      path: posix.join(path, path.endsWith('/') ? basename(source) : ''),
      content: await readFile(source),
      mode: mode ? Number.parseInt(mode, 8) : stats.mode & 0o100 ? 0o755 : 0o644,
    });
  };
  await add(from, to).catch((error) => {
    throw new UsageError(`cannot copy ${basename(from)}: ${messageOf(error)}`, { location });
  });
  return files;
}
