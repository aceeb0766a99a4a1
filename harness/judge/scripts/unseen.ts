// What was not seen of the scripts, so that no pass is a silent one.
import { type Finding, newFinding } from '../../source/finding.js';
import { formatLocation } from '../../source/location.js';
import { noticesIn, withDescendants } from '../../trace/records.js';
import { scriptsRun } from '../../trace/scripts.js';
import { errexitSetBy, startsWithErrexit } from '../../trace/syntax.js';
import type { History } from '../history/history.js';
import { findScript, type ScriptRun, withCalls } from '../history/runs.js';
import { locationOf } from './command-findings.js';

const HIDDEN = "a failure before a script's last command would go unseen";
const MAX_NOTES = 10;

/** Scripts that should have been followed, and were not, or not to their end. */
export function warnOfUnseen({ traced, userData, runs, facts, boots, gaps }: History): Finding[] {
  if (!traced || !facts) return [];
  const started = boots.flatMap(({ records }) =>
    records.flatMap(({ text }) => /^Running command \['\/var\/lib\/cloud\/\S*\/([^/']+)'\]/.exec(text)?.[1] ?? []),
  );
  const refused = boots.flatMap(({ records }) => records.filter(({ text }) => /\nExit code: -\n/.test(text)));
  const missed = started.filter(
    (name) => !runs.some((run) => run.name === name) && !refused.some(({ text }) => text.includes(`/${name}'`)),
  );
  const lost = runs.find(({ process }) => !process.end && gaps.losses.some(({ time }) => time > process.time));
  const isDenied = runs.length === 0 && gaps.losses.length > 0;
  const script =
    lost?.script ??
    missed.map((name) => findScript(userData, name)).find(Boolean) ??
    (isDenied ? scriptsRun(userData)[0] : undefined);
  const why = gaps.losses.at(-1)?.reason ?? 'the follower did not start';
  const reasons = [
    script && `${script.name} was not followed${lost ? ' to its end' : ''}: ${why}`,
    gaps.lacksFailures && 'more commands failed than the record has room for',
    gaps.isTooLong && 'the scripts are too long to tie all their commands to lines',
  ];
  const fix = script && 'let root use ptrace in the guest, and leave the follower alive; or pass --no-trace';
  return reasons.flatMap((reason) =>
    reason
      ? newFinding('commands-not-watched', script?.location ?? userData.payload.origin, `${reason}, so ${HIDDEN}`, {
          fix,
        })
      : [],
  );
}

export function notesOnUnseen({ traced, isUnwatched, userData, runs }: History): string[] {
  if (isUnwatched) return [];
  if (!traced && scriptsRun(userData).length > 0) return [`commands were not traced, so ${HIDDEN}`];
  const tracers = runs.flatMap(({ process }) => withDescendants(process)).filter(({ isLetGo }) => isLetGo);
  // The follower lets go of the processes that a tracer's arguments name, and so never sees them end.
  const handedOver = new Set(tracers.flatMap(({ args = [] }) => args.join(' ').match(/\b\d+\b/g) ?? []));
  const notes = [
    ...runs.flatMap(withCalls).flatMap((run) => notesOnRun(run, handedOver)),
    ...tracers.map(({ args }) => `${args?.[0]} can trace other programs, so neither it nor they were followed`),
  ];
  return [...new Set(notes)].slice(0, MAX_NOTES);
}

function notesOnRun(run: ScriptRun, handedOver: ReadonlySet<string>): string[] {
  const { name, process, source, steps, doubts = [] } = run;
  if (process.script === undefined) return [`${name} is not a sh or bash script, so only its own status was judged`];
  const line = noticesIn(process).find(({ event }) => event === 'blind')?.line;
  const at = line && formatLocation(source.locateLine(line));
  const jobs = steps.filter(
    ({ site, endedAt, process: job }) =>
      site.isBackground && endedAt === undefined && site.source === source && !handedOver.has(`${job?.pid}`),
  );
  return [
    ...(at ? [`${at} ran so often that the shell's builtins were not watched from there to the next program`] : []),
    ...(doubts.length > 0 && !endsAtAnyFailure(run) ? doubts : []).map(
      ({ source: text, node }) =>
        `not checked: whether \`${text.quote(node)}\` at ${formatLocation(text.locate(node))} ran, since it leaves no trace and nothing uses its status`,
    ),
    ...jobs
      .slice(0, 1)
      .map((job) => `the job at ${formatLocation(locationOf(job))} was still running, so its end was not judged`),
  ];
}

function endsAtAnyFailure({ source, steps, process: { args = [] } }: ScriptRun): boolean {
  const settings = steps.flatMap(({ command, site }) =>
    command.program === 'set' ? (errexitSetBy(site.node) ?? []) : [],
  );
  const atFirst = startsWithErrexit(source.text) || /^-[a-z]*e/.test(args[1] ?? '');
  return !settings.includes(false) && (atFirst || settings.length > 0);
}
