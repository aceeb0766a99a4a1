import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { MachineError, messageOf } from '../source/errors.js';
import { displayPath } from '../source/location.js';
import { sha256 } from '../source/sha256.js';

const KEPT_RUNS = 10;
const LONGEST_RUN_MS = 48 * 3_600_000;
const LONGEST_NAME_BYTES = 120;
const RUN_ID = /^\d{8}T\d{9}Z-[0-9a-f]{4}$/;

export type RunFiles = Record<string, string | Uint8Array>;

/** Makes `<out>/<scenario>/<run id>/`, for its owner alone. */
export async function createRunFolder(out: string, scenario: string, files: RunFiles): Promise<string> {
  const runId = `${new Date().toISOString().replace(/[-:.]/g, '')}-${randomBytes(2).toString('hex')}`;
  const folder = resolve(out, folderName(scenario), runId);
  try {
    await mkdir(dirname(folder), { recursive: true });
    await mkdir(folder, { mode: 0o700 });
    await writeRunFiles(folder, files);
    return folder;
  } catch (error) {
    throw new MachineError(`cannot write to ${displayPath(out)}: ${messageOf(error)}`, {
      fix: 'make room there, or choose another folder with --out DIR',
    });
  }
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
