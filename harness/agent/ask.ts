import { z } from 'zod';
import type { ProgramOptions, ProgramResult } from '../host/program.js';
import { MachineError } from '../source/errors.js';
import { guestFile } from './guest-files.js';

/** Something to find out inside the guest. */
export interface Question<T = unknown> {
  /** A module in harness/guest/probes/. */
  probe: string;
  /** Other modules in that folder that the probe imports. */
  imports?: readonly string[];
  /** Travels as JSON, so user text never becomes shell text. */
  args: unknown;
  /** A guest is not trusted, so its answer is parsed. */
  answer: z.ZodType<T>;
}

/** `error` means that the question could not be asked, which is never the same as "no". */
export type Answer<T = unknown> = { value: T; error?: undefined } | { value?: undefined; error: string };

export type Answers<Q extends readonly Question[]> = {
  -readonly [I in keyof Q]: Q[I] extends Question<infer T> ? Answer<T> : never;
};

export interface AskOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  /** Sees what probes `emit` while they run. Best effort: a driver may deliver events late. */
  onEvent?: (event: unknown) => void;
}

/** Asks all questions, in order, in one round trip. Throws a MachineError when the guest gives no answer at all. */
export type Ask = <const Q extends readonly Question[]>(questions: Q, options: AskOptions) => Promise<Answers<Q>>;

export type ExecOptions = Pick<ProgramOptions, 'timeoutMs' | 'signal' | 'input' | 'onStdout'>;
/** Runs a program in the guest as root. */
export type Exec = (argv: readonly string[], options: ExecOptions) => Promise<ProgramResult>;

/** The guest ran no agent to its end: it went down meanwhile, or its Python is gone. */
export class NoAnswerError extends MachineError {}

const BOOTSTRAP = 'import json,sys;exec(json.loads(sys.stdin.buffer.readline()))';

const lineSchema = z.object({
  event: z.unknown().optional(),
  answers: z.array(z.object({ value: z.unknown().optional(), error: z.string().optional() })).optional(),
});
type Line = z.output<typeof lineSchema>;

export function askThrough(exec: Exec): Ask {
  return async (questions, { timeoutMs, signal, onEvent }) => {
    const result = await exec(['/usr/bin/python3', '-I', '-S', '-c', BOOTSTRAP], {
      input: `${JSON.stringify(guestFile('agent.py'))}\n${JSON.stringify(batchOf(questions))}\n`,
      timeoutMs,
      signal,
      onStdout: onEvent && eventReader(onEvent),
    });
    const lastLine = result.stdout.subarray(result.stdout.lastIndexOf('\n', -2) + 1);
    const answers = parseLine(lastLine)?.answers;
    if (answers?.length !== questions.length) {
      const said = result.stderr.subarray(-500).toString().trim();
      throw new NoAnswerError(`the guest's Python gave no answer (exit ${result.exitCode})${said && `: ${said}`}`);
    }
    return questions.map((question, index) => parseAnswer(question, answers[index])) as Answers<typeof questions>;
  };
}

function batchOf(questions: readonly Question[]): object {
  const names = new Set(questions.flatMap(({ probe, imports = [] }) => [...imports, probe]));
  return {
    modules: [...names].map((name) => [name, guestFile(`probes/${name}.py`)]),
    questions: questions.map(({ probe, args }) => ({ probe, args })),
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
