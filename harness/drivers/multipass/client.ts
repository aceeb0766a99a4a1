import pRetry from 'p-retry';
import { z } from 'zod';
import { type ProgramOptions, type ProgramResult, runProgram } from '../../host/program.js';
import { MachineError } from '../../source/errors.js';
import { printable } from '../../source/printable.js';
import { CutOffError, type GuestState } from '../driver.js';

/** Runs `multipass` once, whatever its exit code. */
export type Client = (args: readonly string[], options: Omit<ProgramOptions, 'env'>) => Promise<ProgramResult>;

/** The daemon answers one request at a time, so even `list` can queue behind a stranger's `stop`. */
export const CALL_TIMEOUT_MS = 120_000;

const TRANSIENT =
  /cannot connect to the multipass socket|is unknown or unreachable|failed to download|shared "write" lock|Socket closed/;
/** The daemon may still be at work. The client has the same words for one that was lost and one that was never there. */
const CUT_OFF = /cannot connect to the multipass socket|Socket closed|is being prepared/;
const LOG_LINE = /^\[\d{4}-[^\]]*\] \[\w+\] \[(?!client\])/;

export function clientFor(env: Record<string, string>): Client {
  return (args, options) => runProgram('multipass', args, { ...options, env });
}

/** The client's complaint on one line, without the daemon's log lines that can precede it. */
export function complaintOf({ stderr, exitCode }: ProgramResult): string {
  const lines = printable(stderr.subarray(-4000).toString()).split('\n').filter(Boolean);
  const own = lines.filter((line) => !LOG_LINE.test(line));
  return (own.length ? own : lines).join(' ').replace('The following errors occurred: ', '') || `exit ${exitCode}`;
}

export function failureOf(result: ProgramResult): MachineError {
  const message = `multipass: ${complaintOf(result)}`;
  return result.exitCode === -1 || CUT_OFF.test(message) ? new CutOffError(message) : new MachineError(message);
}

export function retryTransient<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  return pRetry(attempt, {
    retries: 3,
    minTimeout: 500,
    signal,
    shouldRetry: ({ error }) => TRANSIENT.test(error.message),
  });
}

/** Runs a command that must succeed, unless its complaint matches `tolerated`. */
export function call(
  client: Client,
  args: readonly string[],
  { signal, tolerated, timeoutMs = CALL_TIMEOUT_MS }: { signal?: AbortSignal; tolerated?: RegExp; timeoutMs?: number },
): Promise<ProgramResult> {
  return retryTransient(async () => {
    const result = await client(args, { timeoutMs, signal });
    if (result.exitCode !== 0 && !tolerated?.test(complaintOf(result))) throw failureOf(result);
    return result;
  }, signal);
}

export function parseAnswer<T>(schema: z.ZodType<T>, { stdout }: ProgramResult): T {
  try {
    return schema.parse(JSON.parse(stdout.toString()));
  } catch (cause) {
    throw new MachineError(`multipass gave an unexpected answer: ${printable(stdout.toString().slice(0, 200))}`, {
      cause,
    });
  }
}

const listSchema = z.object({ list: z.array(z.object({ name: z.string(), state: z.string() })) });

/** Every instance, with its state in Multipass's words. */
export async function listInstances(client: Client, signal?: AbortSignal): Promise<{ name: string; state: string }[]> {
  // Without --no-ipv4 the daemon logs in to every running guest, and one that is locked stalls it.
  return parseAnswer(listSchema, await call(client, ['list', '--format', 'json', '--no-ipv4'], { signal })).list;
}

export async function instanceState(client: Client, name: string, signal?: AbortSignal): Promise<string | undefined> {
  return (await listInstances(client, signal)).find((instance) => instance.name === name)?.state;
}

export function guestState(state: string | undefined): GuestState {
  if (state === undefined) return 'missing';
  if (['Running', 'Delayed Shutdown'].includes(state)) return 'running';
  return ['Stopped', 'Suspended', 'Deleted', 'Unavailable'].includes(state) ? 'stopped' : 'changing';
}
