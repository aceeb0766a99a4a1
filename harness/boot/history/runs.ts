import type { Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import type { UserData } from '../../userdata/model.js';
import { locateSavedLine } from '../../userdata/saved-lines.js';
import type { Script } from '../../userdata/scripts.js';
import { callsIn } from '../trace/calls.js';
import { type Outline, outlineScript, type Step } from '../trace/outline.js';
import type { RecordedRun } from '../trace/records.js';
import { type Execution, type Replay, replay, type Started } from '../trace/replay.js';
import { EXPRESSION, scriptsRun } from '../trace/scripts.js';

/** One traced run of one of the user's scripts. */
export interface ScriptRun extends RecordedRun, Omit<Replay, 'started'> {
  name: string;
  /** Missing for one that only the guest knows, as from an `#include`. */
  script?: Script;
  /** Counted from 1. */
  boot: number;
  /** Of the guest's copy, which is what ran. */
  outline: Outline;
  /** The scripts from `write_files` that its commands started, in order. */
  calls: CalledRun[];
  /** How it was started, unless by cloud-init. */
  caller?: Caller;
  /** The line of the guest's copy, counted from 1. */
  lineAt(offset: number): number;
  /** The source of a line of the guest's copy. */
  locateLine(line: number): Location;
  locate(step: Step): Location;
  /** A step's first line. */
  quote(step: Step): string;
}

export interface Caller {
  run: ScriptRun;
  execution: Execution;
  /** The status that the caller saw next is surely this script's. */
  sawStatus: boolean;
}

export type CalledRun = ScriptRun & { caller: Caller };

/** One that cloud-init runs itself. */
export function findScript(userData: UserData, name: string): Script | undefined {
  return [userData, ...userData.otherBranches].flatMap(scriptsRun).find((script) => script.name === name);
}

/** Undefined for a script of the image's own. */
export function readRun(recorded: RecordedRun, userData: UserData, boot: number): ScriptRun | undefined {
  const { name, path } = recorded.start;
  const script = findScript(userData, name);
  const isTheUsers = script || (userData.incomplete && !path.startsWith('/var/lib/cloud/scripts/'));
  return isTheUsers ? replayRun(recorded, script, userData, boot) : undefined;
}

function replayRun(recorded: RecordedRun, script: Script | undefined, userData: UserData, boot: number): ScriptRun {
  const { name, text, marks } = recorded.start;
  const outline = outlineScript(marks > 0 ? text : '');
  const saved = script && hasSameLines(script, text) ? undefined : text;
  const lines = MappedText.verbatim(text, name);
  const places = new Map<number, Location>();
  const locateLine = (line: number): Location => {
    const place = places.get(line) ?? locateSavedLine(userData, name, line, saved) ?? userData.payload.origin;
    places.set(line, place);
    return place;
  };
  const lineAt = (offset: number): number => lines.locate(offset)?.line ?? 1;
  const isVerbatim = script?.text.text === text;
  const { started, ...replayed } = replay(outline, recorded);
  const run: ScriptRun = {
    ...recorded,
    ...replayed,
    name,
    script,
    boot,
    outline,
    calls: [],
    lineAt,
    locateLine,
    locate: ({ statement: { pos } }) => (isVerbatim ? script.text.locate(pos) : undefined) ?? locateLine(lineAt(pos)),
    quote: (step) => quoteStep(text, step),
  };
  run.calls = started.flatMap((start) => readCall(start, run, userData) ?? []);
  return run;
}

function readCall({ caller, at, recorded }: Started, run: ScriptRun, userData: UserData): CalledRun | undefined {
  const call = callsIn(caller.step, run.outline).find(({ offset }) => offset === at);
  const script = [userData, ...userData.otherBranches]
    .map(({ scripts }) => scripts.findLast(({ name }) => name === recorded.start.name))
    .find(Boolean);
  if (!call || !script) return undefined;
  // Where jinja has kept marks out of the caller, the next one may come commands later.
  const sawStatus = !call.piped && run.start.marks >= run.outline.marks.length;
  const called = replayRun(recorded, script, userData, run.boot);
  return Object.assign(called, { caller: { run, execution: caller, sawStatus } });
}

/** The script's exit status, if it has ended and that is known. */
export function statusOf({ end, caller }: ScriptRun): number | undefined {
  return caller?.sawStatus === false ? undefined : end?.status;
}

/** This run, and those of the scripts that it called, at any depth. */
export function withCalls(run: ScriptRun): ScriptRun[] {
  return [run, ...run.calls.flatMap(withCalls)];
}

/** The run of the script that was at work when the records of this one ended. */
export function innermostOf(run: ScriptRun): ScriptRun {
  const call = run.calls.at(-1);
  const isAtWork =
    call?.last && call.caller.execution === run.last && (!call.end || call.end.status === run.end?.status);
  return isAtWork ? innermostOf(call) : run;
}

/** Whether jinja only filled in values, so that lines can be counted and need not be matched. */
function hasSameLines({ code }: Script, saved: string): boolean {
  const lines = saved.split('\n');
  const written = code.split('\n').map((line) => line.split(EXPRESSION));
  return (
    lines.length === written.length &&
    written.every(([start = '', ...rest], index) =>
      rest.length ? lines[index]?.startsWith(start) : lines[index] === start,
    )
  );
}

export function quoteStep(text: string, { statement }: Step): string {
  const [first = '', ...more] = text.slice(statement.pos, statement.end).split('\n');
  return more.length > 0 ? `${first.replace(/\s*\\$/, '')} ...` : first;
}
