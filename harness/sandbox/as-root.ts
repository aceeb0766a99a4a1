import { programFile } from '../host/package-files.js';
import { type Environment, hostSettings, pickVariables } from '../host/settings.js';
import { shellCommand } from '../host/shell-quote.js';
import { MachineError, UsageError } from '../source/errors.js';
import { lastLines } from '../source/excerpts.js';
import type { Reply, Request, Task } from './request.js';

/** They steer apt, and sudo would drop them. */
const APT_VARIABLES = ['http_proxy', 'https_proxy', 'no_proxy', 'APT_CONFIG'];
const ACTIONS = {
  up: 'setting up the sandbox',
  vm: "building the sandbox's VM",
  resume: 'restarting the sandbox',
  down: 'stopping the sandbox',
};

export interface TaskOptions {
  /** The caller's environment, for apt's proxy variables and SUDO_UID. The default is this process's. */
  env?: Environment;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

/** Hands the task to a root process, through sudo if need be. sudo asks for a password only on a terminal. */
export async function runAsRoot(task: Task, { env = process.env, signal, onProgress }: TaskOptions): Promise<void> {
  signal?.throwIfAborted();
  const isRoot = process.getuid?.() === 0;
  if (!isRoot) onProgress?.(`Using sudo: ${ACTIONS[task.action]} needs root`);
  const [file = '', ...args] = [...becomeRoot(), process.execPath, programFile('sandbox-task')];
  const { execa } = await import('execa');
  const child = execa(file, args, { reject: false, cleanup: false, buffer: { stdout: false } });
  const cancel = (): void => void child.stdin.end();
  signal?.addEventListener('abort', cancel);
  const request: Request = { ...task, env: pickVariables(env, APT_VARIABLES) };
  child.stdin.on('error', () => {}).write(`${JSON.stringify(request)}\n`);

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
  throw new MachineError(`${ACTIONS[task.action]} ${problem} (${reason})`, { fix: commandFor(task, isRoot) });
}

/** An argv prefix. */
export function becomeRoot(): string[] {
  return process.getuid?.() === 0 ? [] : ['sudo', ...(process.stderr.isTTY ? [] : ['--non-interactive'])];
}

function commandFor(task: Task, isRoot: boolean): string {
  const env: Record<string, string> =
    task.dir === hostSettings({}).sandboxDir ? {} : { BOOTCHECK_SANDBOX_DIR: task.dir };
  // sudo's PATH has neither a user's own Node nor npm's bin folder.
  const words = [...(isRoot ? ['bootcheck'] : [process.execPath, programFile('bootcheck')]), 'sandbox'];
  words.push(...(task.action === 'down' ? ['down', ...(task.purge ? ['--purge'] : [])] : ['up']));
  if (task.action === 'vm') words.push('--vm', ...(task.release ? ['--release', task.release] : []));
  if (task.action === 'up') {
    if (task.backend) words.push('--backend', task.backend);
    if (task.image) words.push('--image', task.image);
    if (task.release) words.push('--release', task.release);
  }
  return `${isRoot ? '' : 'sudo '}${shellCommand(words, env)}`;
}
