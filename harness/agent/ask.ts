import * as z from 'zod';
import { Deadline } from '../host/deadline.js';
import type { ProgramOptions, ProgramResult } from '../host/program.js';
import type { Pace, Wait } from '../host/time-policy.js';
import { MachineError } from '../source/errors.js';
import { guestFile, probeFile } from './guest-files.js';

/** Something to find out inside the guest. */
export interface Question<T = unknown> {
  /** A module under harness/guest/probes/. */
  probe: string;
  /** Other modules there that the probe imports. */
  imports?: readonly string[];
  /** Travels as JSON, so user text never becomes shell text. */
  args: object | null;
  /** How long the probe may work, in milliseconds or by name. It gets that as `seconds`, among its `args`. */
  work?: number | Wait;
  /** It may change the guest, so it is never asked again once it may have started. */
  acts?: boolean;
  /** A guest is not trusted, so its answer is parsed. */
  answer: z.ZodType<T>;
}

/** `error` means that the question could not be asked, which is never the same as "no". */
export type Answer<T = unknown> = { value: T; error?: undefined } | { value?: undefined; error: string };

export type Answers<Q extends readonly Question[]> = {
  -readonly [I in keyof Q]: Q[I] extends Question<infer T> ? Answer<T> : never;
};

export interface AskOptions {
  signal?: AbortSignal;
  /** Sees what probes `emit` while they run. Best effort: a driver may deliver events late. */
  onEvent?: (event: unknown) => void;
}

/** Asks all questions, in order, in one round trip. Throws a MachineError when the guest gives no answer at all. */
export type Ask = <const Q extends readonly Question[]>(questions: Q, options?: AskOptions) => Promise<Answers<Q>>;

/** With `patience`, a guest that shows no sign of life is given up early: after that many times the usual wait. */
export type AskOnce = <const Q extends readonly Question[]>(
  questions: Q,
  options: AskOptions & { patience?: number },
) => Promise<Answers<Q>>;

export type ExecOptions = Pick<ProgramOptions, 'timeoutMs' | 'signal' | 'input' | 'onStdout'>;
/** Runs a program in the guest as root. */
export type Exec = (argv: readonly string[], options: ExecOptions) => Promise<ProgramResult>;

/** The guest ran no agent to its end: it went down meanwhile, or its Python is gone. */
export class NoAnswerError extends MachineError {
  constructor(
    message: string,
    /** A signal or a lost connection ended it. */
    readonly wasKilled = false,
  ) {
    super(message);
  }
}

const BOOTSTRAP = 'import json,sys;exec(json.loads(sys.stdin.buffer.readline()))';

const lineSchema = z.object({
  event: z.unknown().optional(),
  answers: z.array(z.object({ value: z.unknown().optional(), error: z.string().optional() })).optional(),
});
type Line = z.output<typeof lineSchema>;

export function askThrough(exec: Exec, pace: Pace): AskOnce {
  return async (questions, { signal, onEvent, patience }) => {
    const works = questions.map(({ work }) => (typeof work === 'string' ? pace.ms(work) : work));
    const input = `${JSON.stringify(guestFile('agent.py'))}\n${JSON.stringify(batchOf(questions, works, pace))}\n`;
    const timeoutMs = works.reduce<number>((sum, ms = 0) => sum + ms, pace.ms('answer'));
    const greeting = new Deadline('the guest', signal);
    const readEvents = onEvent && eventReader(onEvent);
    let askedAt: number | undefined = performance.now();
    const onStdout = (chunk: Buffer): void => {
      if (askedAt !== undefined) pace.heard(performance.now() - askedAt);
      askedAt = undefined;
      greeting.clear();
      readEvents?.(chunk);
    };
    const result = await greeting.run(
      (until) => exec(['/usr/bin/python3', '-I', '-S', '-c', BOOTSTRAP], { input, timeoutMs, signal: until, onStdout }),
      patience && Math.min(patience * pace.ms('greeting'), timeoutMs),
    );
    const lastLine = result.stdout.subarray(result.stdout.lastIndexOf('\n', -2) + 1);
    const answers = parseLine(lastLine)?.answers;
    if (answers?.length !== questions.length) {
      const said = result.stderr.subarray(-500).toString().trim();
      const message = `the guest's Python gave no answer (exit ${result.exitCode})${said && `: ${said}`}`;
      throw new NoAnswerError(message, result.exitCode > 128);
    }
    return questions.map((question, index) => parseAnswer(question, answers[index])) as Answers<typeof questions>;
  };
}

function batchOf(questions: readonly Question[], works: readonly (number | undefined)[], pace: Pace): object {
  const names = new Set(['pace', ...questions.flatMap(({ probe, imports = [] }) => [...imports, probe])]);
  return {
    modules: [...names].map((name) => [name, probeFile(name)]),
    pace: { tool: pace.seconds('tool'), probation: pace.seconds('probation'), slowness: pace.slowness },
    questions: questions.map(({ probe, args }, index) => {
      const ms = works[index];
      return { probe, args: ms === undefined ? args : { ...args, seconds: ms / 1000 } };
    }),
  };
}

function parseAnswer(question: Question, raw: { value?: unknown; error?: string } = {}): Answer {
  if (raw.error !== undefined) return { error: raw.error };
  const parsed = question.answer.safeParse(raw.value);
  return parsed.success ? { value: parsed.data } : { error: `the guest's answer to "${question.probe}" is malformed` };
}

function parseLine(line: Buffer): Line | undefined {
  try {
    return lineSchema.parse(JSON.parse(line.toString()));
  } catch {
    return undefined;
  }
}

function eventReader(onEvent: (event: unknown) => void): (chunk: Buffer) => void {
  let pending: Buffer[] = [];
  return (chunk) => {
    let rest = chunk;
    for (let end = rest.indexOf('\n'); end >= 0; end = rest.indexOf('\n')) {
      const isEvent = Buffer.concat([...pending, rest], 8).toString() === '{"event"';
      const event = isEvent ? parseLine(Buffer.concat([...pending, rest.subarray(0, end)]))?.event : undefined;
      if (event !== undefined) onEvent(event);
      pending = [];
      rest = rest.subarray(end + 1);
    }
    pending.push(rest);
  };
}
