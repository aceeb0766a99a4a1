import { shorten } from '../source/excerpts.js';
import type { Finding } from '../source/finding.js';
import { formatLocation, type Location } from '../source/location.js';
import { MASK, Masker } from '../source/masker.js';
import type { SourceLine } from './source-lines.js';

const OUTPUT_LOG = 'cloud-init-output.log';
const LOGS = [OUTPUT_LOG, 'cloud-init.log', 'journal.log'];
// The system's own messages are full of such words and numbers.
const ORDINARY_WORD = /^([a-z]{1,12}|\d{1,6})$/;

const TRACED = /^\++ /;
const STARTS_TRACING = /^#!.*sh\b.* -[a-z]*x|\bset +([-+][a-z]+ +(pipefail +)?)*(-[a-z]*x|-o +xtrace)|\bsh +-[a-z]*x/;
const PRINTS_A_VALUE = /^((echo|printf)( -\w+| \S*%s\S*)* "?\$[^>|]*|cat [^>|<]+)$|\| *(tee [^>|]*|jq [^>|)]*)$/;

/** One finding for each secret whose value is in a log. */
export function findLeaks(
  secrets: Readonly<Record<string, string>>,
  logs: Readonly<Record<string, string>>,
  lines: readonly SourceLine[],
  origin: Location,
): Finding[] {
  return Object.entries(secrets).flatMap(([name, value]) => {
    const masker = new Masker([value]);
    for (const log of ORDINARY_WORD.test(value) ? [OUTPUT_LOG] : LOGS) {
      const logged = logs[log]?.split('\n') ?? [];
      const index = logged.findIndex((line) => masker.mask(line) !== line);
      if (index < 0) continue;
      // Masked before it is cut short, since a secret may have spaces in it.
      const shown = shorten(new Masker(Object.values(secrets)).mask(logged[index] ?? ''));
      const tracer = TRACED.test(shown) ? lines.filter(({ text }) => STARTS_TRACING.test(text)) : [];
      const culprit = lineThatPrinted(shown, lines);
      const tracing = tracer.findLast(({ location }) => !culprit || isAtOrAbove(location, culprit.location));
      return {
        rule: 'secret-in-log',
        severity: 'error',
        stage: 'boot',
        ...((culprit ?? tracing)?.location ?? { file: origin.file }),
        message: `the value of the secret ${name} is in ${log}, which outlives the boot and is copied to log collectors`,
        evidence: `${log}:${index + 1}: ${shown}`,
        fix: TRACED.test(shown)
          ? `Shell tracing${tracing ? `, turned on at ${formatLocation(tracing.location)},` : ''} prints every value. Put \`set +x\` before the secret is fetched.`
          : 'Send the value straight to its file, and do not print it.',
      } satisfies Finding;
    }
    return [];
  });
}

function isAtOrAbove(first: Location, second: Location): boolean {
  return first.file === second.file && (first.line ?? 0) <= (second.line ?? 0);
}

/** The one source line that fits a logged line best. With several, it is not known. */
function lineThatPrinted(shown: string, lines: readonly SourceLine[]): SourceLine | undefined {
  if (shown.startsWith('{"value":')) return only(lines.filter(({ text }) => text.includes('/secrets/')));
  const [first, ...others] = wordsOf(shown.replaceAll(MASK, ' '));
  if (!first) return only(lines.filter(({ text }) => PRINTS_A_VALUE.test(text)));
  const scored = lines.flatMap((line) => {
    const words = new Set(wordsOf(line.text));
    const fits = words.has(first) && /[$`]/.test(line.text);
    return fits ? { line, score: others.filter((word) => words.has(word)).length } : [];
  });
  const best = scored.reduce((most, { score }) => Math.max(most, score), 0);
  return only(scored.filter(({ score }) => score === best))?.line;
}

function wordsOf(text: string): string[] {
  return text.match(/\w+=?/g) ?? [];
}

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}
