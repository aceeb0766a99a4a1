// Makes a tree of processes of what guest/bootcheck_trace wrote.
import * as z from 'zod';
import { clip } from '../source/excerpts.js';

// The follower keeps within these, so a record beyond them is not its own.
const MAX_TEXT = 256 << 10;
const MAX_OUTPUT = 4000;
const MAX_ARGUMENTS = 1000;
const LATEST_TIME = 1e10;
// More than the boots in a log can have run.
/** Limit: runs of scripts that are judged. */
const MAX_SCRIPTS = 2000;
const MAX_DEPTH = 200;

const id = z.int().min(0);
const time = z.number().min(0).max(LATEST_TIME);
const line = z.int().min(1).optional();
/** The shell's `$?` as this began. */
const statusBefore = z.int().min(0).max(255).optional();
const short = z.string().max(MAX_OUTPUT);
const inShell = { time, id, parent: id };

const startSchema = z.object({
  event: z.literal('start'),
  ...inShell,
  pid: z.int(),
  /** Where its parent was in its script. */
  line,
  statusBefore,
  /** Missing for a fork that has started no program, such as a subshell. `...` stands for those that were left out. */
  args: z.array(short).max(MAX_ARGUMENTS).optional(),
  /** Its user's id, unless that is root. */
  user: z.int().optional(),
  folder: short.optional(),
  /** The path of a script that cloud-init runs itself. */
  name: short.optional(),
  userDataHash: short.optional(),
  /** Of a shell that systemd started. */
  unit: short.optional(),
  /** Of a shell whose builtins were watched: its script's path, or empty for `-c` and standard input. */
  script: short.optional(),
  textId: id.optional(),
  /** It wanted to trace others, so nothing more of it was seen. */
  isLetGo: z.boolean().optional(),
});

const endSchema = z.object({
  event: z.literal('end'),
  time,
  id,
  /** 128 and the signal, if one killed it. */
  status: z.int(),
  signal: z.int().optional(),
  /** SIGPIPE, or a signal to end that another followed process sent. */
  wasSent: z.int().optional(),
  /** It failed as root in a container, after more system calls than were watched. */
  hasOutrun: z.boolean().optional(),
  /** Of a shell that failed: where it was. */
  line,
  output: short.optional(),
});

/** A builtin printed, `set -x` did, the shell said that something was wrong, or a line ran too often to watch. */
const noticeSchema = z.object({
  event: z.enum(['print', 'xtrace', 'complaint', 'blind']),
  ...inShell,
  line,
  statusBefore,
  output: short.default(''),
});

/** The kernel refused a call, as a container's does. */
const refusalSchema = z.object({
  event: z.literal('refused'),
  ...inShell,
  line,
  kind: z.enum(['mount', 'swap', 'module', 'clock', 'device', 'limit', 'control', 'netlink', 'file']),
  error: short,
  path: short,
});

/** A shell opened, tested or entered a path. That it only read one is known for a deployment's steps alone. */
const pathSchema = z.object({
  event: z.literal('path'),
  ...inShell,
  line: line.unwrap(),
  path: short,
  writes: z.boolean().optional(),
});

const recordSchema = z.discriminatedUnion('event', [
  refusalSchema,
  pathSchema,
  startSchema,
  endSchema,
  noticeSchema,
  z.object({ event: z.literal('text'), id, code: z.string().max(MAX_TEXT) }),
  /** A shell read a file, or without a path more of its script from a pipe. */
  z.object({ event: z.literal('read'), ...inShell, path: short.optional(), textId: id.optional() }),
  z.object({ event: z.literal('lost'), time, reason: short.transform(clip) }),
  z.object({ event: z.literal('full'), time }),
]);

export type Notice = z.output<typeof noticeSchema>;
export type Refusal = z.output<typeof refusalSchema>;
export type PathUse = z.output<typeof pathSchema>;
export type End = z.output<typeof endSchema>;

/** One program in one process. A process that starts another program in its place has that as its `successor`. */
export interface Process extends z.output<typeof startSchema> {
  /** In the order in which they began. */
  children: (Process | Notice)[];
  successor?: Process;
  /** Missing while it runs, and where the guest went down under it. */
  end?: End;
  /** Of a watched shell: its script as it ran, and the files of this boot that it read, by path. */
  text?: string;
  files: Map<string, string>;
  /** Of a watched shell, with those of its subshells. */
  paths: PathUse[];
  /** Those of a program are known only if it failed. */
  refusals: Refusal[];
}

export interface Trace {
  /** Those that cloud-init ran itself. */
  scripts: Process[];
  /** The shells that systemd started. */
  units: Process[];
  /** When nothing was following, and why. */
  losses: { time: number; reason: string }[];
  /** The record had no room for some failures. */
  lacksFailures: boolean;
}

/** What came from `since` on. A line that is not a record is skipped. */
export function readTrace(text: string, since: number): Trace {
  const trace: Trace = { scripts: [], units: [], losses: [], lacksFailures: false };
  const known = new Map<number, { process: Process; parent?: Process; depth: number }>();
  const texts = new Map<number | undefined, string>();
  for (const record of text.split('\n').flatMap((each) => parseRecord(each) ?? [])) {
    if (record.event === 'text') texts.set(record.id, record.code);
    else if (record.time < since) continue;
    else if (record.event === 'lost') trace.losses.push(record);
    else if (record.event === 'full') trace.lacksFailures = true;
    else if (record.event === 'end') {
      for (
        let at = known.get(record.id);
        at;
        at = at.parent?.successor === at.process ? known.get(at.parent.id) : undefined
      )
        at.process.end = record;
    } else {
      const { process: parent, depth = 0 } = known.get(record.parent) ?? {};
      if (record.event === 'start') {
        if (known.has(record.id) || depth >= MAX_DEPTH) continue;
        const process: Process = {
          ...record,
          children: [],
          text: texts.get(record.textId),
          files: new Map(),
          paths: [],
          refusals: [],
        };
        known.set(record.id, { process, parent, depth: depth + 1 });
        parent?.children.push(process);
        if (parent?.pid === record.pid) parent.successor = process;
        const roots = parent ? undefined : record.name ? trace.scripts : record.unit && trace.units;
        if (roots && roots.length < MAX_SCRIPTS) roots.push(process);
      } else if (record.event === 'refused') parent?.refusals.push(record);
      else if (record.event === 'path') parent?.paths.push(record);
      else if (record.event !== 'read') parent?.children.push(record);
      else if (record.path) parent?.files.set(record.path, texts.get(record.textId) ?? '');
      else if (parent?.text !== undefined && parent.text.length < MAX_TEXT)
        parent.text += texts.get(record.textId) ?? '';
    }
  }
  for (const { process } of known.values()) process.children.sort((a, b) => a.id - b.id);
  return trace;
}

export function processesIn({ children }: Process): Process[] {
  return children.filter((child) => child.event === 'start');
}

/** Those of a shell and of its subshells. */
export function noticesIn({ children }: Process): Notice[] {
  return children.flatMap((child) => (child.event !== 'start' ? child : child.args ? [] : noticesIn(child)));
}

/** This process, and all below it. */
export function withDescendants(process: Process): Process[] {
  return [process, ...processesIn(process).flatMap(withDescendants)];
}

function parseRecord(line: string): z.output<typeof recordSchema> | undefined {
  try {
    return line ? recordSchema.parse(JSON.parse(line)) : undefined;
  } catch {
    return undefined;
  }
}
