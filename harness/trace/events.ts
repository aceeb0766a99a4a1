// What one shell and its subshells did, in the order of its script's text.
import type { Process } from './records.js';

export interface ShellEvent {
  /** `end`: the shell or a subshell failed. `left`: a subshell was killed, or is still at work. */
  kind: 'program' | 'print' | 'complaint' | 'end' | 'left';
  time: number;
  /** By the shell's own count, which is a hint: it is off in `$(...)`, in `eval` and in a trap. */
  line?: number;
  /** The shell, and the subshells down to the one in which this happened. */
  shells: readonly Process[];
  /** The program. */
  process?: Process;
  status?: number;
  /** `$?` as it began. */
  statusBefore?: number;
  output: string;
}

/** A shell forks in the order of its text, so pipelines and background jobs line up although they run side by side. */
export function eventsOf(shell: Process, outer: readonly Process[] = []): ShellEvent[] {
  const shells = [...outer, shell];
  const events = shell.children.flatMap((child): ShellEvent[] => {
    const { time, line, statusBefore } = child;
    if (child.event === 'blind' || child.event === 'xtrace') return [];
    if (child.event !== 'start') return [{ kind: child.event, time, line, statusBefore, shells, output: child.output }];
    if (!child.args) return eventsOf(child, shells);
    const { status, output = '' } = child.end ?? {};
    return [{ kind: 'program', time, line, statusBefore, shells, process: child, status, output }];
  });
  const { end, successor } = shell;
  if (successor || end?.status === 0) return events;
  if (!end || end.signal)
    return outer.length ? [...events, { kind: 'left', time: shell.time, shells, output: '' }] : events;
  const last = events.at(-1);
  // A shell that ends on its complaint shows the status that went with it.
  if (last?.kind === 'complaint' && last.shells.at(-1) === shell && last.line === end.line) last.status = end.status;
  return [...events, { kind: 'end', time: end.time, line: end.line, shells, status: end.status, output: '' }];
}
