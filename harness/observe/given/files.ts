// Takes the files that matter out of a tarball, a folder or one stream. All of it is untrusted, and stays in memory.
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { unpackTar } from 'modern-tar';
import { messageOf, UsageError } from '../../source/errors.js';

const MIB = 1024 * 1024;
/** Limit: the input of `explain`, unpacked. */
const MAX_BYTES = 256 * MIB;
/** Limit: files in the input of `explain`. */
const MAX_ENTRIES = 10_000;
const MAX_FOLDERS = 200;
const TAR_MAGIC_AT = 257;
/** The first bytes of zip, xz, bzip2 and zstd. */
const OTHER_ARCHIVE = /^(504b0304|fd377a585a|425a683\d3141|28b52ffd)/;
const WHAT_IS_READ =
  'give the tarball of `cloud-init collect-logs`, a folder with cloud-init.log or cloud-init-output.log, one of those, or a console log';

/** Where `cloud-init collect-logs` in either layout, a machine's own disk and a run's folder have each. */
const PATHS = {
  log: ['cloud-init.log', 'var/log/cloud-init.log'],
  output: ['cloud-init-output.log', 'var/log/cloud-init-output.log'],
  journal: ['journal.txt', 'journal.log'],
  console: ['console.log'],
  status: ['run/cloud-init/status.json', 'var/lib/cloud/data/status.json', 'status.json'],
  disabled: ['run/cloud-init/disabled'],
  instanceData: ['run/cloud-init/instance-data.json'],
  userData: ['var/lib/cloud/instance/user-data.txt', 'user-data.txt', 'user-data'],
  result: ['result.json'],
};
type Role = keyof typeof PATHS;

export interface GivenFile {
  /** Below the tarball's or the folder's root. */
  path: string;
  bytes: Buffer;
  /** In seconds since 1970. Only a tarball keeps it for sure. */
  changedAt?: number;
}

/** `text` is one file of no known kind. */
export type GivenFiles = Partial<Record<Role | 'text', GivenFile>> & { isTarball?: boolean };

/** `logs` is a path or a stream, and `name` what to call it. */
export async function readGivenFiles(logs: string | AsyncIterable<Buffer>, name: string): Promise<GivenFiles> {
  try {
    if (typeof logs !== 'string') return await unpack(await readAll(logs, name), name);
    if ((await stat(logs)).isDirectory()) return await readFolder(logs, name);
    return await unpack(await readAll(createReadStream(logs), name), name);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new UsageError(`no such file or folder: ${name}`);
    if (code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(name);
    const fix = code === 'EACCES' ? 'only root may read some logs of cloud-init' : 'if it is cut short, copy it again';
    throw new UsageError(`cannot read ${name}: ${messageOf(error)}`, { fix });
  }
}

export function noLogsIn(name: string): UsageError {
  return new UsageError(`${name} holds no logs of cloud-init`, { fix: WHAT_IS_READ });
}

function tooLarge(name: string): UsageError {
  return new UsageError(`${name} is past the limit of ${MAX_BYTES / MIB} MiB, unpacked, or of ${MAX_ENTRIES} files`, {
    fix: 'give a folder with only cloud-init.log and cloud-init-output.log',
  });
}

async function readAll(stream: AsyncIterable<Buffer>, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BYTES) throw tooLarge(name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function unpack(stored: Buffer, name: string): Promise<GivenFiles> {
  const bytes = stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored, { maxOutputLength: MAX_BYTES }) : stored;
  if (OTHER_ARCHIVE.test(bytes.toString('hex', 0, 6)))
    throw new UsageError(`${name} is packed with something other than tar and gzip`, { fix: 'unpack it first' });
  if (bytes.toString('latin1', TAR_MAGIC_AT, TAR_MAGIC_AT + 5) !== 'ustar')
    return { text: { path: basename(name), bytes } };

  const known = Object.values(PATHS).flat();
  const rootOf = (path: string): string | undefined => {
    const own = known.filter((each) => `/${path}`.endsWith(`/${each}`)).sort((a, b) => b.length - a.length)[0];
    return own && path.slice(0, -own.length);
  };
  let count = 0;
  const entries = await unpackTar(bytes, {
    strict: true,
    filter({ name: path, type }) {
      if (++count > MAX_ENTRIES) throw tooLarge(name);
      return type === 'file' && rootOf(path) !== undefined;
    },
  });
  const files = new Map(
    entries.map(({ header: { name: path, mtime }, data = new Uint8Array() }) => [
      path,
      { path, bytes: Buffer.from(data.buffer, data.byteOffset, data.length), changedAt: mtime && +mtime / 1000 },
    ]),
  );
  // An installer's logs lie deeper than the machine's own.
  const depthOf = (root: string): number => root.split('/').length;
  const roots = [...new Set([...files.keys()].flatMap((path) => rootOf(path) ?? []))];
  const top = Math.min(...roots.map(depthOf));
  const outermost = roots.filter((root) => depthOf(root) === top);
  const root = await onlyMachine(outermost, name, async (path) => files.has(path));
  return { ...(await gather(root, async (path) => files.get(path))), isTarball: true };
}

async function readFolder(folder: string, name: string): Promise<GivenFiles> {
  const top = join(await realpath(folder), sep);
  // A link that leads out, as on a mounted disk, would show this host's files.
  const find = async (path: string): Promise<string | undefined> => {
    const real = await realpath(join(top, path)).catch(() => undefined);
    return real?.startsWith(top) && (await stat(real)).isFile() ? real : undefined;
  };
  const has = async (path: string): Promise<boolean> => (await find(path)) !== undefined;
  const names = await readdir(top);
  const below = names.includes('latest') ? ['latest'] : names.slice(0, MAX_FOLDERS);
  const roots = (await hasLogs('', has)) ? [''] : below.map((each) => `${each}/`);
  return gather(await onlyMachine(roots, name, has), async (path) => {
    const real = await find(path);
    return real === undefined ? undefined : { path, bytes: await readAll(createReadStream(real), join(name, path)) };
  });
}

async function hasLogs(root: string, has: (path: string) => Promise<boolean>): Promise<boolean> {
  const { userData: _, ...logs } = PATHS;
  for (const path of Object.values(logs).flat()) if (await has(root + path)) return true;
  return false;
}

async function onlyMachine(roots: string[], name: string, has: (path: string) => Promise<boolean>): Promise<string> {
  const found: string[] = [];
  for (const root of roots) if (await hasLogs(root, has)) found.push(root);
  const [root, second] = found;
  if (root === undefined) throw noLogsIn(name);
  if (second !== undefined)
    throw new UsageError(`${name} holds the logs of several machines, in ${root} and ${second}`, {
      fix: 'give one at a time',
    });
  return root;
}

async function gather(root: string, read: (path: string) => Promise<GivenFile | undefined>): Promise<GivenFiles> {
  const files: GivenFiles = {};
  for (const [role, paths] of Object.entries(PATHS) as [Role, string[]][])
    for (const path of paths) files[role] ??= await read(root + path);
  return files;
}
