import type { Finding } from '../../source/finding.js';
import type { Location } from '../../source/location.js';

const MOST_EVIDENCE_LINES = 15;
const CLIPPED_LINES = 100;
const LONGEST_LINE = 3000;

export type Details = Partial<Pick<Finding, 'fix' | 'evidence' | 'fault' | 'severity'>>;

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

/** Bounds a text from the guest before patterns are tried on it. Lines stay whole, so that masking finds every secret. */
export function clip(text: string): string {
  const lines = text.split('\n');
  const kept =
    lines.length > 2 * CLIPPED_LINES
      ? [...lines.slice(0, CLIPPED_LINES), '...', ...lines.slice(-CLIPPED_LINES)]
      : lines;
  return kept.map((line) => (line.length > LONGEST_LINE ? `(a line of ${line.length} characters)` : line)).join('\n');
}

/** The end of a program's output. */
export function lastLines(output: string, most: number = MOST_EVIDENCE_LINES): string {
  // Of a progress bar, a terminal would show only the last state.
  const lines = clip(output)
    .split('\n')
    .map((line) => line.trimEnd().split('\r').at(-1) ?? '');
  return lines.filter(Boolean).slice(-most).join('\n');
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
