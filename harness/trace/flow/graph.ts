// All the ways through a script, with each function laid out anew at each of its calls.
import type { Statement, SyntaxNode } from 'unbash';
import type { Source } from '../source.js';
import type { Silence } from '../syntax.js';

/** A stretch of script whose status is used: by a condition, `||`, `!` or a read of `$?`. */
export interface Guard {
  /** It allows for anything that goes wrong inside, as `|| true` does. */
  isTolerant?: boolean;
  /** What it prints is tested, in place of its status. */
  isTested?: boolean;
  /** The next statement reads `$?`. */
  isRead?: boolean;
}

export interface Loop {
  /** It can be left early, or runs until something holds. */
  mayRetry: boolean;
  sleeps: boolean;
  /** How many guards are around it. */
  guardsOutside: number;
}

/** What becomes of a command's own status. */
export interface Use {
  isUsed?: boolean;
  /** What `&&` makes depend on it: more commands, or leaving a loop or a function. */
  chainsTo?: 'commands' | 'leaving';
}

/** A statement among its neighbours, and the same for the statement or the call that holds those. */
export interface Position {
  source: Source;
  statements: readonly Statement[];
  index: number;
  outer?: Position;
}

/** Where in the script something is. */
export interface Setting {
  source: Source;
  position?: Position;
  /** The call of the function, `.` or `eval` that it is in. */
  caller?: Site;
  /** The outermost first. */
  guards: readonly Guard[];
  loops: readonly Loop[];
  use: Use;
  silence?: Silence;
  isBackground?: boolean;
  /** It is in a job whose `$!` the script reads. */
  isNamedJob?: boolean;
  /** It writes to a pipe of the script's own. */
  isPiped?: boolean;
  isSubstituted?: boolean;
  /** The pipeline or command of which it is a part, through any `$(...)`. */
  whole?: SyntaxNode;
  /** Lines that the shell may name for it besides its own. */
  alsoAt?: Lines;
  /** Where it goes on when the shell or subshell that it is in ends. */
  shell: { exits: Exits; use: Use; isTop: boolean };
}

export type Lines = readonly [first: number, last: number];

/** A simple command or a test, at one place in the chain of calls. */
export interface Site extends Setting {
  node: SyntaxNode;
  lines?: Lines;
  /** Patterns, without a leading `command` or `exec`. */
  words: string[];
  /** `unknown`: its name is a variable. */
  kind: 'program' | 'builtin' | 'unknown';
}

export interface Exits {
  ok: Point;
  failed: Point;
}

/** A way on that leaves no trace. Its cost says how unlikely it is. */
export interface Way {
  to: Point;
  cost: number;
  /** The command at the point certainly failed. */
  fails?: boolean;
}

export interface Point {
  ways: Way[];
  site?: Site;
  /** Where it goes on after the site has left a trace. */
  exits?: Exits;
  /** A shell that has failed can have ended here: before a statement, or with none left. */
  ending?: { shell: Setting['shell']; cutsShort: boolean };
  /** How the statement before has ended. */
  follows?: keyof Exits;
  enters?: Loop;
  leaves?: { guard: Guard; hasFailed: boolean };
}

export interface Flow {
  start: Point;
  finish: Point;
  /** Those with a site. */
  commands: Point[];
  /** The code of each `trap`, with the setting in which it was set. */
  traps: { code: string; site: Site }[];
}

export function anyOf(...points: Point[]): Point {
  return { ways: points.map((to) => ({ to, cost: 0 })) };
}

export function bothTo(point: Point): Exits {
  return { ok: point, failed: point };
}
