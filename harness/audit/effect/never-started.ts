// Was a unit enabled, and then left for a reboot that may never come?
import { posix } from 'node:path';
import * as z from 'zod';
import { withCalls } from '../../judge/history/runs.js';
import { wholeWord } from '../../judge/mentions.js';
import { newFinding } from '../../source/finding.js';
import { defineAudit } from '../audit.js';
import { unitSchema } from './unit-facts.js';

export const neverStarted = defineAudit({
  question: 'whether enabled units were started',
  look: 'audit_units.enabled',
  answer: z.array(unitSchema.extend({ link: z.string(), hasRun: z.boolean() })),
  judge: (units, { changes, commands, lines, history, willReboot }) => ({
    findings: units.flatMap(({ name, link, hasRun, type, arguments: paths, definition }) => {
      const { by, location } = changes.find(({ path }) => path === link) ?? {};
      const isAskedFor = by !== 'package' && lines.find(wholeWord(name.replace(/(@.*)?\.\w+$/, '')));
      if (hasRun || !location || !isAskedFor || willReboot || history.shutdownIn !== undefined) return [];
      // A job for later boots, where this boot's script did the work itself.
      const isJob = type === 'oneshot';
      const ran = [
        ...commands.map(({ program }) => program),
        ...history.runs.flatMap(withCalls).map((run) => run.name),
      ];
      const isDone = paths.some((path) => ran.some((program) => posix.basename(program) === posix.basename(path)));
      const hasNewInput = changes.some(
        (change) => change.by === 'hand' && [...definition, ...paths].includes(change.path),
      );
      if (isJob && (isDone || !hasNewInput)) return [];
      return newFinding(
        'unit-not-started',
        location,
        `${name} is enabled but was never started, so it waits for the next boot`,
        {
          fix: `use \`systemctl enable --now ${name}\``,
          ...(isJob && { severity: 'warning' }),
        },
      );
    }),
  }),
});
