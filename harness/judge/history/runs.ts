import type { GuestStep } from '../../source/deployment.js';
import type { Site } from '../../trace/flow/graph.js';
import type { Notice, Process } from '../../trace/records.js';
import { scriptsRun } from '../../trace/scripts.js';
import type { Source } from '../../trace/source.js';
import type { Step } from '../../trace/steps.js';
import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';

/** One run of one of the user's scripts. */
export interface ScriptRun {
  /** As `Script.name`, or its path. Empty for the code of `sh -c` and for a shell's input. */
  name: string;
  /** Of one that cloud-init runs itself, unless only the guest knows it, as from an `#include`. */
  script?: Script;
  /** Of the command of an extension or a provisioner. */
  deployed?: GuestStep;
  /** Counted from 1. */
  boot: number;
  process: Process;
  source: Source;
  /** In the order of the script's text. None for a script in another language. */
  steps: Step[];
  /** Each `false` or `return 1` that nothing would use, and of which it is not known whether it ran. */
  doubts?: Site[];
  /** The user's scripts that it started, through any programs. */
  calls: ScriptRun[];
  /** `step` is missing where the command that started it is not the user's. */
  caller?: { run: ScriptRun; step?: Step };
  /** What the shell said when it could not read on. */
  syntaxError?: Notice;
}

/** One command of one run. */
export interface Place {
  run: ScriptRun;
  step: Step;
}

/** One that cloud-init runs itself. */
export function findScript(userData: UserData, name: string): Script | undefined {
  return [userData, ...userData.otherBranches].flatMap(scriptsRun).find((script) => script.name === name);
}

/** This run, and those of the scripts that it called, at any depth. */
export function withCalls(run: ScriptRun): ScriptRun[] {
  return [run, ...run.calls.flatMap(withCalls)];
}

export function callsBy({ run, step }: Place): ScriptRun[] {
  return step.process ? run.calls.filter(({ caller }) => caller?.step === step) : [];
}

/** Every command of this run and of those that it called, in the order in which they began. */
export function placesIn(run: ScriptRun): Place[] {
  const places = withCalls(run).flatMap((each) => each.steps.map((step) => ({ run: each, step })));
  return places.sort((a, b) => a.step.startedAt - b.step.startedAt);
}

/** This command, the one that started its script, and so on outwards. */
export function withCallers(place: Place): Place[] {
  const { run, step } = place.run.caller ?? {};
  return [place, ...(run && step ? withCallers({ run, step }) : [])];
}

/** No script waits for it. */
export function isInBackground(place: Place): boolean {
  return withCallers(place).some(({ step }) => step.site.isBackground);
}

/** What builtins printed just before this command. */
export function lastWordsOf({ run, step }: Place): string {
  const before = run.steps.slice(0, run.steps.lastIndexOf(step));
  const prints = before.slice(before.findLastIndex(({ event }) => event?.kind !== 'print') + 1);
  return prints.map(({ output }) => output).join('');
}

/** The command whose status a script that failed has ended with. */
export function lastStepOf({ steps, process }: ScriptRun): Step | undefined {
  return steps.findLast((step) => step.endsShell?.shell.end === process.end || step.process?.end === process.end);
}

/** What the script was waiting for when it was last seen, in the deepest script that it had started. */
export function placeOfWaiting(run: ScriptRun): Place | undefined {
  const running = run.steps.filter(({ endedAt }) => endedAt === undefined);
  const seen = run.steps.filter(({ event, site }) => event && !site.isBackground);
  const waitsForJob = seen.at(-1)?.site.loops.length === 0;
  const step =
    running.find(({ site }) => !site.isBackground) ?? (waitsForJob ? running.at(-1) : undefined) ?? seen.at(-1);
  const inner = step && callsBy({ run, step }).findLast(({ process }) => !process.end);
  return (inner && placeOfWaiting(inner)) ?? (step && { run, step });
}
