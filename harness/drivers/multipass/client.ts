import * as z from 'zod';
import { type ProgramOptions, type ProgramResult, runProgram } from '../../host/program.js';
import { Pace, type Wait } from '../../host/time-policy.js';
import { MachineError } from '../../source/errors.js';
import { printable } from '../../source/printable.js';
import { CutOffError, type DriverOptions, type GuestState } from '../driver.js';
import { Outage } from '../outage.js';
import { type Meaning, meaningOf } from './errors.js';

const LOG_LINE = /^\[\d{4}-[^\]]*\] \[\w+\] \[(?!client\])/;

const listSchema = z.object({ list: z.array(z.object({ name: z.string(), state: z.string() })) });

interface CallOptions {
  signal?: AbortSignal;
  /** A complaint with this meaning or these words is an answer, not an error. */
  accept?: Meaning | RegExp;
  wait?: Wait;
}

/** The `multipass` program, pointed at one daemon. */
export class MultipassClient {
  readonly pace: Pace;
  readonly #outage = new Outage(() => this.pace.ms('daemon'));
  #hasAnswered: boolean;

  constructor(
    readonly env: Record<string, string>,
    { pace = new Pace(), hasAnswered = false }: DriverOptions = {},
  ) {
    this.pace = pace;
    this.#hasAnswered = hasAnswered;
  }

  /** Runs it once, whatever its exit code. */
  async run(args: readonly string[], options: Partial<ProgramOptions>): Promise<ProgramResult> {
    const result = await runProgram('multipass', args, { timeoutMs: this.pace.ms('call'), ...options, env: this.env });
    this.#hasAnswered ||= result.exitCode === 0;
    return result;
  }

  /** Tries again while the daemon is busy or restarting. */
  retry<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const isPassing = ({ message }: Error): boolean =>
      meaningOf(message) === 'busy' || (this.#hasAnswered && meaningOf(message) === 'daemon-down');
    return this.#outage.retry(attempt, { isPassing, signal });
  }

  /** Runs until it succeeds or fails for good. */
  call(args: readonly string[], { signal, accept, wait = 'call' }: CallOptions): Promise<ProgramResult> {
    return this.retry(async () => {
      const result = await this.run(args, { timeoutMs: this.pace.ms(wait), signal });
      const complaint = complaintOf(result);
      const isAccepted = accept instanceof RegExp ? accept.test(complaint) : accept && accept === meaningOf(complaint);
      if (result.exitCode !== 0 && !isAccepted) throw failureOf(result);
      return result;
    }, signal);
  }

  /** Every instance, with its state in Multipass's words. */
  async instances(signal?: AbortSignal): Promise<{ name: string; state: string }[]> {
    // Without --no-ipv4 the daemon logs in to every running guest, and one that is locked stalls it.
    return parseAnswer(listSchema, await this.call(['list', '--format', 'json', '--no-ipv4'], { signal })).list;
  }

  async state(name: string, signal?: AbortSignal): Promise<string | undefined> {
    return (await this.instances(signal)).find((instance) => instance.name === name)?.state;
  }
}

/** The client's complaint on one line, without the daemon's log lines that can precede it. */
export function complaintOf({ stderr, exitCode }: ProgramResult): string {
  const lines = printable(stderr.subarray(-4000).toString()).split('\n').filter(Boolean);
  const own = lines.filter((line) => !LOG_LINE.test(line));
  return (own.length ? own : lines).join(' ').replace('The following errors occurred: ', '') || `exit ${exitCode}`;
}

export function failureOf(result: ProgramResult): MachineError {
  const message = `multipass: ${complaintOf(result)}`;
  const meaning = meaningOf(message);
  const mayGoOn = result.exitCode === -1 || meaning === 'daemon-down' || meaning === 'preparing';
  return mayGoOn ? new CutOffError(message) : new MachineError(message);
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

export function guestState(state: string | undefined): GuestState {
  if (state === undefined) return 'missing';
  if (['Running', 'Delayed Shutdown'].includes(state)) return 'running';
  return ['Stopped', 'Suspended', 'Deleted', 'Unavailable'].includes(state) ? 'stopped' : 'changing';
}
