import { execa } from 'execa';
import { formatDuration } from '../source/duration.js';
import { MachineError } from '../source/errors.js';
import type { Environment } from './settings.js';

const MOST_OUTPUT_BYTES = 64 * 1024 * 1024;

export interface ProgramOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Standard input. Without it the program reads end-of-file, since `lxc init` would wait on an open pipe. */
  input?: string | Uint8Array;
  env?: Environment;
  cwd?: string;
  /** Sees standard output as it arrives. */
  onStdout?: (chunk: Buffer) => void;
}

export interface ProgramResult {
  /** 128 + n is not used here: a program ended by a signal gives -1. */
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
  options.signal?.throwIfAborted();
  const child = execa(file, args, {
    ...(options.input === undefined ? { stdin: 'ignore' } : { input: options.input }),
    env: options.env,
    cwd: options.cwd,
    timeout: Math.max(1, Math.ceil(options.timeoutMs)),
    cancelSignal: options.signal,
    forceKillAfterDelay: 1000,
    // Its own process group: Ctrl-C reaches us alone, and we decide what may be cut short.
    detached: true,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MOST_OUTPUT_BYTES,
    reject: false,
  });
  if (options.onStdout) child.stdout?.on('data', options.onStdout);
  const result = await child;
  options.signal?.throwIfAborted();

  const command = [file, ...args.slice(0, 2)].join(' ');
  if (result.code === 'ENOENT') throw new ProgramMissingError(`${file} is not installed`);
  if (result.timedOut) {
    throw new ProgramTimeoutError(`\`${command}\` did not answer within ${formatDuration(options.timeoutMs)}`);
  }
  if (result.isMaxBuffer) throw new MachineError(`\`${command}\` printed more than ${MOST_OUTPUT_BYTES >> 20} MiB`);
  if (result.exitCode === undefined && !result.isTerminated) {
    throw new MachineError(`\`${command}\` could not run: ${result.originalMessage}`);
  }
  return { exitCode: result.exitCode ?? -1, stdout: asBuffer(result.stdout), stderr: asBuffer(result.stderr) };
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
