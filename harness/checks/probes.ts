import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import type { Wait } from '../host/time-policy.js';

const text = z.object({ text: z.string(), cut: z.boolean() });
/** Text from the guest. `cut` means that there was more than the limit allows. */
export type GuestText = z.output<typeof text>;

const ranProgram = z.object({ exit: z.number().nullable(), seconds: z.number(), stdout: text, stderr: text });
const programAnswer = ranProgram.nullable();
/** Null when the user does not exist. `exit` is null when its `seconds` ran out. */
export type ProgramFacts = z.output<typeof programAnswer>;

const RUN_IMPORTS = ['bounded_text', 'added_login'];

interface ProgramRequest {
  user?: string;
  env?: Record<string, string>;
  work?: number | Wait;
  /** It is the user's, or changes the guest. */
  acts?: boolean;
  /** It does not see the account and the sudo rule that a backend's login has added. */
  hidesLogin?: boolean;
}

export function runProgram(
  argv: readonly string[],
  { work = 'check', acts, ...request }: ProgramRequest = {},
): Question<ProgramFacts> {
  return { probe: 'run_program', imports: RUN_IMPORTS, args: { argv, ...request }, work, acts, answer: programAnswer };
}

const unitAnswer = ranProgram.extend({ journal: z.string().optional() });

/** The output of `systemctl show`, which may have other properties too. */
export function showUnit(
  unit: string,
  properties: readonly string[],
  wantsActive = false,
): Question<z.output<typeof unitAnswer>> {
  const imports = [...RUN_IMPORTS, 'run_program'];
  return { probe: 'show_unit', imports, args: { unit, properties, wantsActive }, work: 'check', answer: unitAnswer };
}

export function listPrograms(): Question<string[]> {
  return { probe: 'list_programs', imports: [...RUN_IMPORTS, 'run_program'], args: null, answer: z.array(z.string()) };
}

const fileAnswer = z.object({
  link: z.string().optional(),
  file: z
    .object({
      type: z.string(),
      mode: z.string(),
      owner: z.string(),
      group: z.string(),
      uid: z.number(),
      gid: z.number(),
      size: z.number(),
      content: text.optional(),
      sha256: z.string().optional(),
    })
    .optional(),
  nearby: z.object({ folder: z.string(), names: z.array(z.string()) }).optional(),
});
/** `file` is what the path leads to, through any link. Only a regular file has content. */
export type FileFacts = z.output<typeof fileAnswer>;

export function inspectFile(path: string, wanted: { read?: boolean; hash?: boolean } = {}): Question<FileFacts> {
  const args = { path, ...wanted };
  return { probe: 'inspect_file', imports: ['bounded_text', 'time_limit'], args, work: 'check', answer: fileAnswer };
}

const processesAnswer = z.array(z.object({ name: z.string(), user: z.string(), argv: z.array(z.string()) }));
export type Process = z.output<typeof processesAnswer>[number];

export function listProcesses(): Question<Process[]> {
  return { probe: 'list_processes', args: null, answer: processesAnswer };
}

const socketsAnswer = z.array(
  z.object({ protocol: z.string(), address: z.string(), port: z.number(), names: z.array(z.string()) }),
);
export type Socket = z.output<typeof socketsAnswer>[number];

export function listSockets(): Question<Socket[]> {
  return { probe: 'list_sockets', imports: ['list_processes'], args: null, answer: socketsAnswer };
}

export const knockSchema = z.object({
  port: z.int(),
  failure: z.string().nullable(),
  /** The guest itself gets through at the same address. */
  isFiltered: z.boolean(),
});

/** Connects to the guest's own address from another network stack. Without `sources` it comes from a stranger. */
export function knock(port: number, sources: string[]): Question<z.output<typeof knockSchema>> {
  return { probe: 'outside', args: { port, sources }, work: 'probation', answer: knockSchema };
}

/** Null if it stayed up. */
export function watchUnit(
  unit: string,
  ms: number,
): Question<{ after: number; state: string; journal: string } | null> {
  const answer = z.object({ after: z.number(), state: z.string(), journal: z.string() }).nullable();
  return { probe: 'watch_unit', imports: ['boot_system'], args: { unit }, work: ms, answer };
}

const httpAnswer = z.union([
  z.object({ url: z.string(), status: z.number(), headers: z.record(z.string(), z.string()), body: text }),
  z.object({ failure: z.string(), sockets: socketsAnswer }),
]);

interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string;
  /** Connect here, whatever the URL's host resolves to. */
  address?: string;
  /** Come from outside, as for `knock`. */
  sources?: string[];
  follow: boolean;
  insecure?: boolean;
  ca_file?: string;
  /** Wait for the whole body. */
  read: boolean;
}

export function httpRequest(args: HttpRequest, work: number | Wait = 'request'): Question<z.output<typeof httpAnswer>> {
  const imports = ['bounded_text', 'time_limit', 'list_processes', 'list_sockets', 'outside'];
  const acts = !['GET', 'HEAD'].includes(args.method);
  return { probe: 'http_request', imports, args, work, acts, answer: httpAnswer };
}

/** `answer` has to accept null, which means that there is no such name. */
export function lookUp<T>(database: 'user' | 'group' | 'host', name: string, answer: z.ZodType<T>): Question<T> {
  return { probe: 'look_up', args: { database, name }, answer };
}
