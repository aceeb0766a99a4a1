// Did a package or a module replace a file that the user had written?
import * as z from 'zod';
import { excerpt } from '../../source/excerpts.js';
import { newFinding } from '../../source/finding.js';
import { GAP } from '../../trace/patterns.js';
import { hasStandIn } from '../../userdata/jinja/jinja.js';
import { type Bootstrap, defineAudit } from '../audit.js';

const MAX_LINES = 200;

export const overwritten = defineAudit({
  question: 'whether written files were replaced',
  look: 'audit_files.find_lost_lines',
  args: linesWritten,
  answer: z.record(z.string(), z.array(z.string())),
  judge(lostByPath, machine) {
    const written = linesWritten(machine);
    const findings = machine.changes.flatMap(({ path, alias, by, name, ownLine }) => {
      const lost = lostByPath[path] ?? [];
      // An edit of a few lines leaves the file the user's.
      if ((by !== 'module' && by !== 'package') || lost.length <= (written[alias]?.length ?? 0) / 2) return [];
      const culprit = by === 'package' ? 'a package' : `cloud-init's module ${name}`;
      return newFinding('file-overwritten', ownLine, `${culprit} replaced ${path} after it was written here`, {
        evidence: `lost:\n${excerpt(lost.join('\n'))}`,
        fix: 'write it later: with `defer: true`, or in runcmd after what replaces it',
      });
    });
    return { findings };
  },
  compare: (before, after, { changes }) =>
    changes.flatMap(({ path, ownLine }) => {
      const lost = (after[path] ?? []).filter((line) => before[path]?.includes(line) === false);
      if (lost.length === 0) return [];
      return newFinding('lost-at-reboot', ownLine, `the reboot lost this change to ${path}`, {
        evidence: `lost:\n${excerpt(lost.join('\n'))}`,
        fix: 'change what the file is made from at each boot',
      });
    }),
});

/** By path: what `write_files` wrote, and what a plain `echo` did. */
function linesWritten({ userData, commands }: Bootstrap): Record<string, string[]> {
  const written = new Map<string, string[]>();
  const add = (path: string, text: string, appends: boolean): void => {
    const lines = text
      .split('\n')
      .filter((line) => /^\s*[^#\s]/.test(line) && !hasStandIn(line) && !line.includes(GAP));
    written.set(path, [...(appends ? (written.get(path) ?? []) : []), ...lines].slice(0, MAX_LINES));
  };
  for (const { path, content, append } of userData.files) if (path && content) add(path, content.text, append);
  for (const { program, args, outputs } of commands)
    for (const { path, appends } of outputs)
      add(path, program === 'echo' && !args[0]?.startsWith('-') ? args.join(' ') : '', appends);
  return Object.fromEntries([...written].filter(([, lines]) => lines.length > 0));
}
