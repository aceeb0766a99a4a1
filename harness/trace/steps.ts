// The commands that a shell ran, each with its place in the script and what became of it.
import { posix } from 'node:path';
import { commandOfWords } from '../shell/command.js';
import type { Invocation } from '../shell/invocation.js';
import type { ShellEvent } from './events.js';
import type { Visit } from './flow/align.js';
import type { Guard, Loop, Point, Site } from './flow/graph.js';
import { argumentsGiven } from './flow/match.js';
import type { Process } from './records.js';

/** One time that a command ran. */
export interface Step {
  site: Site;
  /** With its real arguments, where it was a process. */
  command: Invocation;
  /** Missing for a builtin that left no trace, and is only known from the way through the script. */
  event?: ShellEvent;
  process?: Process;
  startedAt: number;
  /** Missing while it runs. */
  endedAt?: number;
  hasFailed: boolean;
  /** A builtin's is not always known. */
  status?: number;
  /** Of a command that failed. */
  output: string;
  /** Those that the shell itself used for it: by a redirection, or as a builtin's operands. */
  paths: { path: string; writes: boolean }[];
  /** Its failure ended its shell or subshell, which may have had more to do. */
  endsShell?: { shell: Process; cutsShort: boolean };
  toldAt?: Visit['toldAt'];
  /** This time round of each of `site.guards` and `site.loops`. */
  guards: { hasFailed?: boolean }[];
  loops: object[];
}

export function stepsOf(visits: readonly Visit[], since: number): Step[] {
  const steps: Step[] = [];
  const rounds = new Map<Guard | Loop, { hasFailed?: boolean }>();
  const roundOf = (part: Guard | Loop): object => {
    const round = rounds.get(part) ?? {};
    rounds.set(part, round);
    return round;
  };
  for (const visit of visits) {
    const { point, event } = visit;
    const { site, enters, leaves } = point;
    if (enters) rounds.delete(enters);
    if (leaves) {
      Object.assign(roundOf(leaves.guard), { hasFailed: leaves.hasFailed });
      rounds.delete(leaves.guard);
    }
    if (site && (event || site.kind === 'builtin')) {
      const last = steps.at(-1);
      const around = { guards: site.guards.map(roundOf), loops: site.loops.map(roundOf) };
      steps.push({ ...stepAt(site, visit, last?.endedAt ?? last?.startedAt ?? since), ...around });
    }
    if (event?.kind === 'end') markEnd(steps, event, point);
  }
  return steps;
}

function stepAt(site: Site, { event, fails = false, toldAt }: Visit, time: number): Omit<Step, 'guards' | 'loops'> {
  const { process, kind, status, output = '' } = event ?? {};
  const given = process?.args && argumentsGiven(process.args, site);
  const [name = '', ...rest] = given ?? site.words;
  // Of a line that has run very often only the program is known, and the text has to do for the rest.
  const words =
    given?.length === 2 && rest[0] === '...' && posix.basename(site.words[0] ?? '') === name
      ? site.words
      : [name, ...rest];
  const startedAt = event?.time ?? time;
  return {
    site,
    command: commandOfWords(
      site.words.length === 0 && site.node.type.endsWith('Command') && site.node.type !== 'Command' ? ['test'] : words,
    ),
    event,
    process,
    startedAt,
    endedAt: process ? process.end?.time : startedAt,
    hasFailed: fails || kind === 'complaint' || Boolean(status),
    status: status ?? (fails ? Number(rest[0] ?? 1) : undefined),
    output,
    paths: [],
    toldAt,
  };
}

/** Ties the end of a shell to the command whose status it ended with. */
function markEnd(steps: readonly Step[], { shells, status }: ShellEvent, { site, ending, exits }: Point): void {
  const shell = shells.at(-1);
  const last = steps.at(-1);
  if (!shell || !last) return;
  // With `pipefail` it can be an earlier one of the last pipeline, and an assignment passes on that of its `$(...)`.
  const recent = steps.slice(-100).filter((step) => step.event?.shells.includes(shell));
  const latest = recent.at(-1) ?? last;
  const failed = recent.findLast(
    (step) =>
      step.hasFailed &&
      (step.status ?? status) === status &&
      wholesOf(step.site).includes(latest.site.whole ?? latest.site.node),
  );
  // A builtin such as `false` or `[` leaves no trace of its own.
  const isSilent = !last.event && (last.hasFailed || ending?.cutsShort === false);
  const step = site || isSilent ? last : failed;
  if (!step) return;
  step.hasFailed = true;
  step.status ??= status;
  step.endsShell = { shell, cutsShort: ending?.cutsShort ?? (exits !== undefined && hasMoreToDo(exits.failed)) };
}

/** The pipeline or command that it is a part of, and those that its callers are. */
function wholesOf({ whole, node, caller }: Site): unknown[] {
  return [whole ?? node, ...(caller ? wholesOf(caller) : [])];
}

function hasMoreToDo(point: Point, depth = 0): boolean {
  if (point.ending) return point.ending.cutsShort;
  return point.site !== undefined || (depth < 20 && point.ways.some(({ to }) => hasMoreToDo(to, depth + 1)));
}
