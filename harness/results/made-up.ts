// A made-up value never convicts the config.
import { RULES } from '../rules/catalogue.js';
import type { Finding } from '../source/finding.js';
import { isSamePlace } from '../source/location.js';
import type { MadeUp } from '../source/payload.js';
import { causesFirst } from './causes.js';
import { mayComeOfUnseenLines } from './follows.js';

/** How far from a fragment the structure that it belongs to may be reported. */
const LINES_AROUND = 3;
/** A shorter text may be anyone's. */
const SHORTEST_TEXT = 8;

/** Of the findings that may come of one, warnings go, lint's errors only warn, and the rest are not the config's fault. */
export function spareFindings(findings: readonly Finding[], madeUp: MadeUp): Finding[] {
  const spared = findings.flatMap((finding): Finding[] => {
    const names = [...new Set(namesBehind(finding, madeUp))];
    if (names.length === 0) return [finding];
    if (finding.severity === 'warning') return [];
    const flags = madeUp.values.filter(({ name }) => names.includes(name)).map(({ flag }) => flag);
    const fix = `This may come of a made-up value. Put the real one in ${flags.slice(0, 3).join(' and ') || '--set'}.`;
    const hidesTheRest = finding.stage !== 'lint' || RULES[finding.rule].madeUp === 'hides';
    return [{ ...finding, fix, ...(hidesTheRest ? { fault: 'machine' } : { severity: 'warning' }) }];
  });
  const causes = spared.filter((finding) => finding.fault && !findings.includes(finding));
  const effects = causesFirst(spared).filter(({ caused_by: cause }) =>
    causes.some((one) => cause?.rule === one.rule && isSamePlace(one, cause)),
  );
  return spared.map((finding) =>
    effects.some((effect) => effect.message === finding.message && isSamePlace(effect, finding))
      ? { ...finding, fault: 'machine' }
      : finding,
  );
}

function namesBehind(finding: Finding, { texts, uses, values }: MadeUp): string[] {
  const { rule, stage, file, line = 0, message, evidence, subject, fault } = finding;
  if (fault || stage === 'render' || RULES[rule].madeUp === 'moot') return [];
  if (subject?.kind === 'request' && subject.isCertain) return [];
  const said = [message, evidence, subject && Object.values(subject).join('\n')].join('\n');
  const quoted = texts.filter(({ text }) => text.length >= SHORTEST_TEXT && said.includes(text));
  const near = uses.filter(({ at, isFragment, isCrowded }) => {
    // There only its own words can tell.
    if (RULES[rule].madeUp === 'quoted' || (isCrowded && subject?.kind === 'command')) return false;
    const distance = line - (at.line ?? 0);
    const isAffected =
      stage === 'lint'
        ? RULES[rule].unrendered === 'sign' && Math.abs(distance) <= LINES_AROUND
        : distance > 0 && mayComeOfUnseenLines(finding);
    return at.file === file && (distance === 0 || (isFragment && isAffected));
  });
  const all = values.map(({ name }) => name);
  return [...quoted, ...near].flatMap(({ names }) => (names.length > 0 ? names : all));
}
