import { execa } from 'execa';
import { CLI } from './cli.js';
import { folderWith } from './files.js';

/** Runs the command line among these files with 256 MB of heap, and kills it if it hangs. */
export function cappedBootcheck(args: string[], files: Record<string, string | Uint8Array>) {
  return execa(process.execPath, ['--max-old-space-size=256', CLI, ...args], {
    cwd: folderWith(files),
    env: { BOOTCHECK_OFFLINE: '1', NO_COLOR: '1', GITHUB_ACTIONS: undefined },
    stdin: 'ignore',
    reject: false,
    timeout: 50_000,
    killSignal: 'SIGKILL',
  });
}
