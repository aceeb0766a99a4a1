// A slip of the keyboard fails in the cloud too, whatever else this guest lacks.
import { NOT_FOUND } from '../../shell/programs.js';
import type { Finding } from '../../source/finding.js';
import { isSlip } from '../../source/nearest.js';

/** Empty unless it is a command whose program was not found. */
export function programMissedBy({ subject }: Finding): string {
  return (subject?.kind === 'command' && subject.status === NOT_FOUND && subject.words?.split(' ')[0]) || '';
}

/** The same, unless the finding is the machine's already. */
export function missingProgramIn(finding: Finding): string {
  return finding.fault ? '' : programMissedBy(finding);
}

/** `programs` are those that the guest has. */
export function markMisspeltPrograms(findings: readonly Finding[], programs: readonly string[] = []): Finding[] {
  return findings.map((finding) => {
    const name = missingProgramIn(finding);
    const meant = name && !programs.includes(name) && programs.find((program) => isSlip(name, program));
    if (!meant || !finding.subject) return finding;
    return { ...finding, subject: { ...finding.subject, isMisspelt: true }, fix: `did you mean \`${meant}\`?` };
  });
}
