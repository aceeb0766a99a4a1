// A package that a mock only names has no programs, and the vendor's has.

import { mockLines } from '../../mocks/suggest.js';
import { NOT_FOUND } from '../../shell/programs.js';
import { type Finding, newFinding } from '../../source/finding.js';
import type { History } from '../history/history.js';

/** As in `mongosh` and `mongodb-org`. */
const SHARED_LETTERS = 5;

export function blameEmptyPackages(
  findings: readonly Finding[],
  { emptyPackages = [], mockedCommands = [] }: History,
): Finding[] {
  return findings.map((finding) => {
    const { subject, fault, file = '', line, evidence } = finding;
    if (fault || subject?.kind !== 'command' || subject.status !== NOT_FOUND) return finding;
    const [program = ''] = subject.words?.split(' ') ?? [];
    if (mockedCommands.includes(program))
      return { ...finding, fix: 'install it first; if that is done, or the image has it, give its mock `comes_with`' };
    const start = program.split('-')[0]?.slice(0, SHARED_LETTERS);
    const owner = start && emptyPackages.find((name) => name.split('-').some((part) => part.startsWith(start)));
    if (!owner) return finding;
    const wanted = { programs: [program] };
    const message = `\`${program}\` is not there, since the mock of the package ${owner} has no programs`;
    const fix = `Merge into the scenario:\n${mockLines(wanted)}`;
    return newFinding('mock-missing', { file, line }, message, { subject: { ...subject, wanted }, evidence, fix });
  });
}
