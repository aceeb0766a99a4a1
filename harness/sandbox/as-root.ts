import { execa } from 'execa';
import { programFile } from '../host/package-files.js';
import { hostSettings } from '../host/settings.js';
import { shellCommand } from '../host/shell-quote.js';
import { MachineError, UsageError } from '../source/errors.js';
import { lastLines } from '../source/excerpts.js';
import type { Reply, Task } from './request.js';

export interface TaskOptions {
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

/** Hands the task to a root process, through sudo if need be. sudo asks for a password only on a terminal. */
export async function runAsRoot(task: Task, { signal, onProgress }: TaskOptions): Promise<void> {
  signal?.throwIfAborted();
  const isRoot = process.getuid?.() === 0;
  if (!isRoot) onProgress?.(`Using sudo: ${needFor(task)} needs root`);
  const sudo = isRoot ? [] : ['sudo', ...(process.stderr.isTTY ? [] : ['--non-interactive'])];
  const [file = '', ...args] = [...sudo, process.execPath, programFile('sandbox-task')];
  const child = execa(file, args, { reject: false, cleanup: false, buffer: { stdout: false } });
  const cancel = (): void => void child.stdin.end();
  signal?.addEventListener('abort', cancel);
  child.stdin.on('error', () => {}).write(`${JSON.stringify(task)}\n`);

  let last: Reply | undefined;
  for await (const line of child) {
    last = JSON.parse(line) as Reply;
    if ('progress' in last) onProgress?.(last.progress);
  }
  const { stderr, shortMessage, code } = await child;
  signal?.removeEventListener('abort', cancel);
  signal?.throwIfAborted();

  if (last && 'done' in last) return;
  if (last && 'error' in last) throw new (last.usage ? UsageError : MachineError)(last.error, { fix: last.fix });
  const reason = code === 'ENOENT' ? 'sudo is not installed' : lastLines(stderr || (shortMessage ?? ''));
  const problem = isRoot || last ? 'was cut short' : 'needs root';
  throw new MachineError(`${needFor(task)} ${problem} (${reason})`, { fix: commandFor(task, isRoot) });
}

function needFor({ action }: Task): string {
  const needs = { up: 'setting up', resume: 'restarting', down: 'stopping' };
  return `${needs[action]} the sandbox`;
}

function commandFor(task: Task, isRoot: boolean): string {
  const env: Record<string, string> =
    task.dir === hostSettings({}).sandboxDir ? {} : { BOOTCHECK_SANDBOX_DIR: task.dir };
  // sudo's PATH has neither a user's own Node nor npm's bin folder.
  const words = [...(isRoot ? ['bootcheck'] : [process.execPath, programFile('bootcheck')]), 'sandbox'];
  words.push(...(task.action === 'down' ? ['down', ...(task.purge ? ['--purge'] : [])] : ['up']));
  if (task.action === 'up') {
    if (task.backend) words.push('--backend', task.backend);
    if (task.image) words.push('--image', task.image);
    for (const release of task.releases) words.push('--release', release);
  }
  return `${isRoot ? '' : 'sudo '}${shellCommand(words, env)}`;
}
