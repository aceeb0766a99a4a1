// Is the live value the one that was written?
import * as z from 'zod';
import { does } from '../../shell/programs.js';
import { shorten } from '../../source/excerpts.js';
import { newFinding } from '../../source/finding.js';
import { defineAudit, type Machine } from '../audit.js';
import type { Change } from '../changes.js';

const FIXES = {
  sshd: 'sshd keeps the first value that it reads: put it in a drop-in that sorts first, such as sshd_config.d/00-local.conf',
  sysctl: 'the boot has read these files before the user-data writes them: run `sysctl -p` on this one afterwards',
  locale: 'add it to /etc/locale.gen and run `locale-gen` first',
  name: 'set it with the `hostname` or `timezone` key, or with `hostnamectl` or `timedatectl`',
  mount: 'run `mount -a`, or `swapon -a`, afterwards',
};

export const values = defineAudit({
  question: 'whether settings are in effect',
  look: 'audit_values.compare',
  answer: z.array(
    z.object({
      kind: z.enum(['sshd', 'sysctl', 'locale', 'name', 'mount']),
      path: z.string(),
      line: z.string(),
      written: z.string(),
      /** Null where this guest cannot have the setting. */
      live: z.string().nullable(),
    }),
  ),
  judge(settings, machine) {
    const unchecked: string[] = [];
    const findings = settings.flatMap(({ kind, path, line, written, live }) => {
      const change = machine.changes.find((each) => each.path === path);
      const near = change?.ownLine ?? change?.location;
      if (live === written || !change || !near || (kind === 'name' && change.by !== 'hand')) return [];
      const isUnapplied = kind === 'sysctl' && isNeverApplied(change, machine);
      if (live === null && !isUnapplied) {
        const why = kind === 'mount' ? 'which this guest has no device for' : 'which this guest cannot have';
        unchecked.push(`\`${shorten(line, 80)}\` in ${path}, ${why}`);
        return [];
      }
      // The next boot applies it, the kernel may round it, or it was changed again on purpose.
      const mayBeMeant = kind === 'sysctl';
      return newFinding(
        'not-in-effect',
        machine.lines.find(line, near) ?? near,
        `\`${shorten(line, 120)}\` in ${path} is not in effect`,
        {
          evidence: live === null ? 'no command applied the file' : `live: ${shorten(live)}`,
          fix: FIXES[kind],
          ...(mayBeMeant && { severity: 'warning' }),
        },
      );
    });
    return { findings, unchecked };
  },
});

function isNeverApplied({ time }: Change, { commands, history }: Machine): boolean {
  const applies = ({ process, endedAt, text, program, args }: Machine['commands'][number]): boolean =>
    process !== undefined &&
    endedAt > time &&
    /sysctl|procps/.test(`${program} ${text}`) &&
    !does({ program }, 'writesFiles', 'printsText') &&
    (program !== 'sysctl' || args.some((arg) => /^-\w*[pf]|^--(system|load)/.test(arg)));
  const hasRebooted = history.boots.some(({ records }) => (records[0]?.time ?? 0) > time);
  const isAllSeen = history.traced && history.runs.every(({ steps }) => steps.length > 0);
  return isAllSeen && !hasRebooted && !commands.some(applies);
}
