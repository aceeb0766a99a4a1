import { randomBytes } from 'node:crypto';
import { chmod, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { MachineError, messageOf } from '../source/errors.js';
import { displayPath } from '../source/location.js';
import { sha256 } from '../source/sha256.js';

export const DEFAULT_OUT = 'rendered';
/** What `init` makes mocks of. */
export const MISSING_MOCKS = 'missing-mocks.json';

const IGNORE_ALL = '# It holds user-data, which may hold secrets.\n*\n';
/** The mark of a folder that all users share, such as /tmp. */
const STICKY = 0o1000;
/** Limit: runs of one scenario that the output folder keeps. */
const KEPT_RUNS = 10;
const LONGEST_RUN_MS = 48 * 3_600_000;
/** Limit: bytes of a scenario's folder name. A longer one is cut, and gets a hash. */
const LONGEST_NAME_BYTES = 120;
const RUN_ID = /^\d{8}T\d{9}Z-[0-9a-f]{4}$/;

export type RunFiles = Record<string, string | Uint8Array>;

/** Makes `<out>/<scenario>/<run id>/`, for its owner alone. */
export async function createRunFolder(out: string, scenario: string, userData?: Uint8Array): Promise<string> {
  const runId = `${new Date().toISOString().replace(/[-:.]/g, '')}-${randomBytes(2).toString('hex')}`;
  const folder = resolve(out, folderName(scenario), runId);
  try {
    const isIgnored = (await makePrivate(resolve(out))) || (await makePrivate(dirname(folder)));
    await mkdir(dirname(folder), { recursive: true });
    await mkdir(folder, { mode: 0o700 });
    await writeRunFiles(folder, {
      ...(!isIgnored && { '.gitignore': IGNORE_ALL }),
      ...(userData && { 'user-data': userData }),
    });
    return folder;
  } catch (error) {
    throw new MachineError(`cannot write to ${displayPath(out)}: ${messageOf(error)}`, {
      fix: 'make room there, or choose another folder with --out DIR',
    });
  }
}

export function latestRunOf(out: string, scenario: string): string {
  return resolve(out, folderName(scenario), 'latest');
}

/** Hides a folder of runs from other users and from git. False if it has other things in it, as with `--out .`. */
async function makePrivate(out: string): Promise<boolean> {
  await mkdir(out, { recursive: true });
  const ignoreFile = join(out, '.gitignore');
  const ignored = await readFile(ignoreFile, 'utf8').catch(() => undefined);
  if (ignored !== undefined) return ignored === IGNORE_ALL;
  if (out !== resolve(DEFAULT_OUT) && !(await holdsOnlyRuns(out))) return false;
  try {
    await chmod(out, (await stat(out)).mode & 0o700);
    await writeFile(ignoreFile, IGNORE_ALL);
    return true;
  } catch {
    // It is another user's, or read-only.
    return false;
  }
}

async function holdsOnlyRuns(out: string): Promise<boolean> {
  if ((await stat(out)).mode & STICKY) return false;
  for (const name of await readdir(out)) {
    if (RUN_ID.test(name) || name === 'latest') continue;
    const inside = await readdir(join(out, name)).catch(() => []);
    if (!inside.some((run) => RUN_ID.test(run))) return false;
  }
  return true;
}

export async function writeRunFiles(folder: string, files: RunFiles): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await writeFile(join(folder, basename(name)), content, { mode: 0o600 });
  }
}

export async function removeRunFolder(folder: string | undefined): Promise<void> {
  if (folder !== undefined) await rm(folder, { recursive: true, force: true });
}

/** For logs that the output folder would not take. */
export async function createRescueFolder(files: RunFiles): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'bootcheck-logs-'));
  await writeRunFiles(folder, files);
  return folder;
}

/** Points `latest` at this run, and removes all but the newest runs. */
export async function publishRunFolder(folder: string): Promise<void> {
  const parent = dirname(folder);
  const link = `${folder}.link`;
  await symlink(basename(folder), link);
  await rename(link, join(parent, 'latest'));

  const runs = (await readdir(parent)).filter((name) => RUN_ID.test(name)).sort();
  for (const run of runs.slice(0, -KEPT_RUNS).map((name) => join(parent, name))) {
    if (run !== folder && (await isOver(run))) await removeRunFolder(run);
  }
}

// Another process may still be writing to a run that has no result.
async function isOver(run: string): Promise<boolean> {
  const [folder, result] = await Promise.all(
    [run, join(run, 'result.json')].map((path) => stat(path).catch(() => undefined)),
  );
  return result !== undefined || (folder !== undefined && Date.now() - folder.mtimeMs > LONGEST_RUN_MS);
}

function folderName(scenario: string): string {
  const name = scenario.replace(/[^\p{L}\p{M}\p{N}_.=,-]+/gu, '-').replace(/^[.-]+|-+$/g, '') || 'scenario';
  if (Buffer.byteLength(name) <= LONGEST_NAME_BYTES) return name;
  // The combinations of a matrix differ at their ends, and in one folder they would prune each other.
  return `${name.slice(0, LONGEST_NAME_BYTES / 2)}-${sha256(scenario).slice(0, 8)}`;
}
