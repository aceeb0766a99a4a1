import type { SeenCommand } from '../clouds/requests/askers.js';
import type { Evidence } from '../observe/evidence.js';
import type { Plan } from '../plan/plan.js';
import type { Finding } from '../source/finding.js';
import { commandsRun, programsUnder } from './history/commands.js';
import { type History, readHistory } from './history/history.js';
import { lastStepOf } from './history/runs.js';
import { commandRunsOf } from './leaks/culprit.js';
import { findLeaks } from './leaks/find.js';
import { soughtAmong } from './leaks/sought.js';
import { culpritOf, hiddenFailuresIn } from './scripts/failures.js';

interface EndVerdict {
  findings?: Finding[];
  notes?: string[];
  files?: Record<string, string>;
}

/** Judges what only the end of a run shows: the requests to the cloud, and secrets that got out. */
export function judgeEnd({ boots, end }: Evidence, { content, namedSecrets, masker }: Plan): EndVerdict {
  if (!end || !content) return {};
  const { cloud, userData } = content;
  const { logs, standIn, openFiles } = end;
  if (!standIn && !openFiles) return {};
  const histories = boots.map((boot) => readHistory(boot, { ...cloud, userData, noise: [] }));
  const review = standIn && cloud.review?.(standIn, userData, histories.flatMap(commandsSeen));
  if (!openFiles) return { ...review };

  const commands = histories.flatMap(commandRunsOf);
  const machine = { logs, files: openFiles.value ?? [], commands, bootedAt: boots.at(-1)?.now };
  return {
    findings: [...(review?.findings ?? []), ...findLeaks(soughtAmong(namedSecrets), machine, userData, masker)],
    notes: [
      ...(review?.notes ?? []),
      ...(openFiles.value ? [] : [`the guest's files were not searched for secrets: ${openFiles.error}`]),
    ],
    files: review?.files,
  };
}

function commandsSeen(history: History): SeenCommand[] {
  const culprits = [...history.runs, ...history.unitRuns].flatMap((run) => {
    const step = run.process.end?.status ? lastStepOf(run) : undefined;
    return [step && culpritOf({ run, step }), ...hiddenFailuresIn(run).map(({ culprit }) => culprit)];
  });
  const unhandled = new Set(culprits.map((culprit) => culprit?.step?.process));
  return commandsRun(history)
    .filter(({ process }) => process)
    .map((command) => ({
      ...command,
      programs: programsUnder(command),
      isHandled: command.hasFailed && !unhandled.has(command.process),
    }));
}
