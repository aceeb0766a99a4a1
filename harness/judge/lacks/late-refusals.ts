import type { Finding } from '../../source/finding.js';
import { formatLocation } from '../../source/location.js';
import { withDescendants } from '../../trace/records.js';
import type { History } from '../history/history.js';

const MAX_NOTES = 10;

/** For each failure that is held against the config, though the container's part in it could not be seen. */
export function notesOnRefusals(findings: readonly Finding[], { runs, unitRuns }: History): string[] {
  const failures = findings.filter(
    ({ fault, severity, subject }) => !fault && severity === 'error' && subject?.kind === 'command',
  );
  if (failures.length === 0) return [];
  const unseen = [...runs, ...unitRuns]
    .flatMap(({ process }) => withDescendants(process))
    .filter(({ end }) => end?.hasOutrun);
  const notes = failures.flatMap(({ subject, file, line }) => {
    const [from = 0, to = 0] = subject?.during ?? [];
    const applies = unseen.some(({ time, end }) => from <= time && (end?.time ?? 0) <= to);
    return applies && file && line
      ? `not checked: whether the container refused the command at ${formatLocation({ file, line })} a system call, since it made too many to watch; a VM would tell`
      : [];
  });
  return notes.slice(0, MAX_NOTES);
}
