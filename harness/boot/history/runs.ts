import type { Location } from '../../source/location.js';
import type { UserData } from '../../userdata/model.js';
import { locateSavedLine } from '../../userdata/saved-lines.js';
import type { Script } from '../../userdata/scripts.js';
import { type Outline, outlineScript, type Step } from '../trace/outline.js';
import type { RecordedRun } from '../trace/records.js';
import { type Replay, replay } from '../trace/replay.js';
import { EXPRESSION, scriptsRun } from '../trace/scripts.js';

/** One traced run of one of the user's scripts. */
export interface ScriptRun extends RecordedRun, Replay {
  name: string;
  /** Missing for one that only the guest knows, as from an `#include`. */
  script?: Script;
  /** Counted from 1. */
  boot: number;
  /** Of the guest's copy, which is what ran. */
  outline: Outline;
  /** The source of a line of the guest's copy. */
  locateLine(line: number): Location;
  locate(step: Step): Location;
  /** A step's first line. */
  quote(step: Step): string;
}

export function findScript(userData: UserData, name: string): Script | undefined {
  return [userData, ...userData.otherBranches].flatMap(scriptsRun).find((script) => script.name === name);
}

/** Undefined for a script of the image's own. */
export function readRun(recorded: RecordedRun, userData: UserData, boot: number): ScriptRun | undefined {
  const { name, path, text, marks } = recorded.start;
  const script = findScript(userData, name);
  if (!script && !(userData.incomplete && !path.startsWith('/var/lib/cloud/scripts/'))) return undefined;
  const outline = outlineScript(marks > 0 ? text : '');
  const saved = script && hasSameLines(script, text) ? undefined : text;
  const places = new Map<number, Location>();
  const locateLine = (line: number): Location => {
    const place = places.get(line) ?? locateSavedLine(userData, name, line, saved) ?? userData.payload.origin;
    places.set(line, place);
    return place;
  };
  return {
    ...recorded,
    ...replay(outline, recorded),
    name,
    script,
    boot,
    outline,
    locateLine,
    locate({ statement }: Step): Location {
      const exact = script?.text.text === text ? script.text.locate(statement.pos) : undefined;
      return exact ?? locateLine(lineAt(text, statement.pos));
    },
    quote: (step) => quoteStep(text, step),
  };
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

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
