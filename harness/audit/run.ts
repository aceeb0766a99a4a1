// Puts all audits to the guest as one question, and judges its answer.
import * as z from 'zod';
import type { Answer, Question } from '../agent/ask.js';
import { withoutRepeats } from '../judge/findings.js';
import { commandsRun } from '../judge/history/commands.js';
import type { History } from '../judge/history/history.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, newFinding } from '../source/finding.js';
import type { Audit, AuditVerdict, Bootstrap, Machine } from './audit.js';
import { changedFileSchema, explainChange, hintsAtChanges } from './changes.js';
import { WrittenLines } from './written-lines.js';

const SHARED = [
  'boot_system',
  'list_processes',
  'list_sockets',
  'outside',
  'audit_changes',
  'audit_programs',
  'audit_values',
];

const factsSchema = z.object({
  changes: z.array(changedFileSchema).max(3000),
  /** There were too many files to look at them all. */
  isCut: z.boolean(),
  looks: z.record(z.string(), z.object({ value: z.unknown().optional(), error: z.string().optional() })),
});
export type AuditFacts = z.output<typeof factsSchema>;

export function bootstrapOf(
  { userData, cloud }: Pick<Bootstrap, 'userData' | 'cloud'>,
  history: History,
  willReboot: boolean,
): Bootstrap {
  return { userData, cloud, history, commands: commandsRun(history), lines: new WrittenLines(userData), willReboot };
}

export function auditQuestion(audits: readonly Audit[], bootstrap: Bootstrap): Question<AuditFacts> {
  const looks = Object.fromEntries(audits.map(({ look, args }) => [look, args?.(bootstrap) ?? null]));
  return {
    probe: 'audit',
    imports: [...SHARED, ...audits.map(({ look }) => look.split('.')[0] ?? '')],
    args: { ...hintsAtChanges(bootstrap), looks },
    work: 'exec',
    answer: factsSchema,
  };
}

/** `beforeReboot` is the answer from just before the reboot that this one follows. */
export function judgeAudits(
  audits: readonly Audit[],
  { value: facts, error }: Answer<AuditFacts>,
  bootstrap: Bootstrap & Pick<Machine, 'known'>,
  beforeReboot?: AuditFacts,
): { findings: Finding[]; notes: string[] } {
  if (!facts) return { findings: [notAudited('the machine that the boot left', error)], notes: [] };
  const machine = { ...bootstrap, changes: facts.changes.map((file) => explainChange(file, bootstrap)) };
  const verdicts = audits.map((audit): AuditVerdict => {
    const { value, error } = facts.looks[audit.look] ?? {};
    const now = audit.answer.safeParse(value);
    if (!now.success) return { findings: [notAudited(audit.question, error ?? "the guest's answer is malformed")] };
    const before = audit.answer.safeParse(beforeReboot?.looks[audit.look]?.value);
    return before.success && audit.compare
      ? { findings: audit.compare(before.data, now.data, machine) }
      : audit.judge(now.data, machine);
  });
  const unchecked = [
    ...verdicts.flatMap((verdict) => verdict.unchecked ?? []),
    ...(facts.isCut ? ['some files, since so many have changed'] : []),
  ];
  return {
    findings: withoutRepeats(verdicts.flatMap(({ findings }) => findings)),
    notes: unchecked.map((what) => `not checked: ${what}`),
  };
}

function notAudited(what: string, why = ''): Finding {
  return newFinding('not-audited', undefined, `not checked: ${what}`, { evidence: shorten(why) });
}
