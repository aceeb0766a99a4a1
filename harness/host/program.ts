import { formatDuration } from '../source/duration.js';
import { MachineError } from '../source/errors.js';
import type { Environment } from './settings.js';

export const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export interface ProgramOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Standard input. Without it the program reads end-of-file, since `lxc init` would wait on an open pipe. */
  input?: string | Uint8Array;
  env?: Environment;
  cwd?: string;
  /** Stop reading standard output here, and count that as success. */
  keepBytes?: number;
  /** Sees standard output as it arrives. */
  onStdout?: (chunk: Buffer) => void;
  onStderr?: (chunk: Buffer) => void;
  /** Ends the program, and gives what it has printed so far. */
  cutShort?: AbortSignal;
}

export interface ProgramResult {
  /** -1 for a program that a signal ended. */
  exitCode: number;
  stdout: Buffer;
  stderr: Buffer;
}

export class ProgramMissingError extends MachineError {}
export class ProgramTimeoutError extends MachineError {}

/** Runs a program to its end, whatever its exit code. An aborted signal throws its reason. */
export async function runProgram(
  file: string,
  args: readonly string[],
  options: ProgramOptions,
): Promise<ProgramResult> {
  const { signal, timeoutMs, keepBytes } = options;
  const { execa } = await import('execa');
  signal?.throwIfAborted();
  const child = execa(file, args, {
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    env: options.env,
    cwd: options.cwd,
    // Its own process group: Ctrl-C reaches us alone, and we decide what may be cut short.
    detached: true,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: { stdout: keepBytes ?? MAX_OUTPUT_BYTES, stderr: MAX_OUTPUT_BYTES },
    reject: false,
  });
  if (options.onStdout) child.stdout?.on('data', options.onStdout);
  if (options.onStderr) child.stderr?.on('data', options.onStderr);

  // execa's own time-out would go on waiting for grandchildren that hold the pipes.
  const kill = (): void => killGroup(child.pid);
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, timeoutMs);
  const stop = AbortSignal.any([signal, options.cutShort].filter((given) => given !== undefined));
  stop.addEventListener('abort', kill);
  const result = await child;
  clearTimeout(timer);
  stop.removeEventListener('abort', kill);
  signal?.throwIfAborted();

  const command = [file, ...args.slice(0, 2)].join(' ');
  if (result.code === 'ENOENT') throw new ProgramMissingError(`${file} is not installed`);
  if (timedOut) throw new ProgramTimeoutError(`\`${command}\` did not answer within ${formatDuration(timeoutMs)}`);
  if (result.isMaxBuffer) {
    if (keepBytes) return { exitCode: 0, stdout: asBuffer(result.stdout), stderr: asBuffer(result.stderr) };
    throw new MachineError(`\`${command}\` printed more than ${MAX_OUTPUT_BYTES >> 20} MiB`);
  }
  if (result.exitCode === undefined && !result.isTerminated) {
    throw new MachineError(`\`${command}\` could not run: ${result.originalMessage}`);
  }
  return { exitCode: result.exitCode ?? -1, stdout: asBuffer(result.stdout), stderr: asBuffer(result.stderr) };
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}
