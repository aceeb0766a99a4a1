import type { Finding } from '../../source/finding.js';
import type { Location } from '../../source/location.js';

type Details = Partial<Pick<Finding, 'fix' | 'evidence' | 'fault' | 'severity'>>;

/** An error of the boot, unless `details` say otherwise. */
export function bootFinding(
  rule: string,
  location: Location | undefined,
  message: string,
  details: Details = {},
): Finding {
  return {
    rule,
    severity: 'error',
    stage: 'boot',
    ...location,
    message,
    ...details,
    evidence: details.evidence || undefined,
  };
}

/** Blocks of evidence under their headings. An empty one is left out. */
export function sections(blocks: Record<string, string | undefined>): string {
  return Object.entries(blocks)
    .flatMap(([heading, text]) => (text ? `${heading}:\n${text.replace(/^/gm, '  ')}` : []))
    .join('\n');
}

export function withoutRepeats(findings: readonly Finding[]): Finding[] {
  const seen = new Set<string>();
  return findings.filter(({ rule, file, line, message }) => {
    const key = JSON.stringify([rule, file, line, message]);
    return !seen.has(key) && seen.add(key);
  });
}
