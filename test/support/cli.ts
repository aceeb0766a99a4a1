import { join } from 'node:path';
import { execa } from 'execa';
import type { Report } from '../../harness/source/result.js';
import { folderWith } from './files.js';

export const ROOT = join(import.meta.dirname, '../..');
export const CLI = join(ROOT, 'dist/bootcheck.js');

/** Each test file has guest records of its own, so that `clean` and `list` see no one else's. */
export const STATE_DIR = folderWith();

export interface CliOptions {
  /** A new empty folder unless given. */
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** Starts the built command line. It never rejects, and never downloads. */
export function bootcheck(args: string[], { cwd = folderWith(), env }: CliOptions = {}) {
  return execa(process.execPath, [CLI, ...args], {
    cwd,
    env: { BOOTCHECK_OFFLINE: '1', BOOTCHECK_STATE_DIR: STATE_DIR, NO_COLOR: '1', GITHUB_ACTIONS: undefined, ...env },
    stdin: 'ignore',
    reject: false,
    forceKillAfterDelay: false,
  });
}

/** Runs a command with --json, and gives its results with the exit code. */
export async function bootcheckJson(args: string[], options: CliOptions = {}) {
  const cwd = options.cwd ?? folderWith();
  const { exitCode, stdout, stderr } = await bootcheck([...args, '--json'], { ...options, cwd });
  if (!stdout.startsWith('{')) throw new Error(`exit ${exitCode} with no JSON:\n${stderr}`);
  const { results } = JSON.parse(stdout) as Report;
  return { exitCode, stdout, stderr, cwd, results, result: results[0] };
}
