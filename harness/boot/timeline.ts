import { formatDuration } from '../source/duration.js';
import type { Finding } from '../source/finding.js';
import type { TimelineEntry } from '../source/result.js';
import { keysOf } from './explain/attribution.js';
import { bootFinding } from './explain/findings.js';
import { findKey } from './explain/mentions.js';
import type { History } from './history/history.js';
import type { ScriptRun } from './history/runs.js';
import type { Step } from './trace/outline.js';

const SLOWEST_SHOWN = 5;

/** Every stage, module and command, in the order in which they began. */
export function timelineOf(history: History): TimelineEntry[] {
  const { boots, runs, userData, since, now } = history;
  const lastSeen = (boot: number): number =>
    boot < boots.length ? (boots[boot - 1]?.records.findLast(({ span }) => span)?.time ?? now) : now;
  const steps = boots.flatMap(({ spans }, index) =>
    spans.flatMap(({ name, module, start, end = lastSeen(index + 1), skipped }): TimelineEntry[] => {
      const time = { start, seconds: end - start, boot: index + 1 };
      if (!name.includes('/')) return [{ kind: 'stage', name, ...time }];
      return module && !skipped
        ? [{ kind: 'module', name: module, ...time, ...findKey(userData, keysOf(module)) }]
        : [];
    }),
  );
  return [...steps, ...runs.flatMap((run) => commandsOf(run, lastSeen(run.boot)))]
    .sort((a, b) => a.start - b.start)
    .map((entry) => ({ ...entry, start: round(entry.start - since), seconds: round(entry.seconds) }));
}

/** A command that ran many times has one entry, with the sum of its seconds and its last exit status. */
function commandsOf(run: ScriptRun, lastSeen: number): TimelineEntry[] {
  const { boot, start, end, executions, script, name } = run;
  if (executions.length === 0) {
    return [
      {
        kind: 'command',
        name,
        start: start.time,
        seconds: (end?.time ?? lastSeen) - start.time,
        boot,
        exit: end?.status,
        ...script?.location,
      },
    ];
  }
  const entries = new Map<Step, TimelineEntry>();
  for (const execution of executions) {
    const { step, startedAt, endedAt = lastSeen, children } = execution;
    if (children.length > 0 || step.statement.command.type === 'Function') continue;
    const entry = entries.get(step) ?? {
      kind: 'command',
      name: run.quote(step),
      start: startedAt,
      seconds: 0,
      boot,
      ...run.locate(step),
    };
    const exit = execution === run.last ? end?.status : execution.status;
    entries.set(step, { ...entry, seconds: entry.seconds + endedAt - startedAt, exit });
  }
  return [...entries.values()];
}

function round(seconds: number): number {
  return Math.max(0, Math.round(seconds * 1000) / 1000);
}

/** A bootstrap that is slower than its budget, with what to move into the image. */
export function checkBudget(timeline: readonly TimelineEntry[], { expectation, userData, ending }: History): Finding[] {
  const { budgetMs } = expectation;
  const tookMs = 1000 * timeline.reduce((latest, { start, seconds }) => Math.max(latest, start + seconds), 0);
  if (budgetMs === undefined || tookMs <= budgetMs || ending === 'timed-out') return [];
  const hasCommands = timeline.some(({ kind }) => kind === 'command');
  const slowest = timeline
    .filter(
      ({ kind, name }) =>
        kind === 'command' || (kind === 'module' && !(hasCommands && /^(scripts_|bootcmd)/.test(name))),
    )
    .sort((a, b) => b.seconds - a.seconds)
    .slice(0, SLOWEST_SHOWN);
  const movable = slowest.find(({ file }) => file !== undefined);
  const label = ({ kind, name }: TimelineEntry): string =>
    kind === 'command' ? `\`${name}\`` : name.startsWith('package_') ? 'the packages' : `the ${name} module`;
  const location = movable?.file ? { file: movable.file, line: movable.line } : userData.payload.origin;
  return [
    bootFinding(
      'over-budget',
      location,
      `the bootstrap took ${formatDuration(tookMs)}, and its budget is ${formatDuration(budgetMs)}`,
      {
        evidence: slowest.map((entry) => `${entry.seconds.toFixed(1).padStart(6)}s  ${label(entry)}`).join('\n'),
        fix: movable
          ? `move ${label(movable)} into the image, with \`guest.prepare\` or your image build`
          : 'raise `budget`',
      },
    ),
  ];
}
