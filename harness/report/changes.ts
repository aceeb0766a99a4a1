// The reports of `diff`.
import picocolors from 'picocolors';
import { type Change, type Comparison, EFFECTS } from '../render/updates/effects.js';
import { inert, inertCopy } from './inert.js';
import { code, codeBlock, summaryOf, tableRow } from './markdown.js';

/** Limit: lines of each diff in `diff --markdown`. */
const MAX_SUMMARY_LINES = 400;
const MAX_SUMMARY_COLUMNS = 500;
const MAX_NAMED = 10;
const GRAVE = /^(replace|reimage|removed)$/;

export function formatChanges(original: Comparison, color: boolean): string {
  const comparison = inertCopy(original);
  const { bold, cyan, dim, green, red, yellow } = picocolors.createColors(color);
  const paint: Record<string, (line: string) => string> = { '@': cyan, '+': green, '-': red };
  const blocks = alike(comparison.changes).flatMap(([{ effect, reason, notes, diff }, names]) => [
    `${bold((GRAVE.test(effect) ? red : yellow)(effect))}  ${bold(names)}`,
    ...[reason, ...notes].map((text) => text.replace(/^/gm, '  ')),
    ...linesOf(diff).map((line) => `  ${(paint[line.charAt(0)] ?? String)(line)}`),
    '',
  ]);
  const notes = comparison.notes.map((note) => dim(`note: ${note}`));
  return [...blocks, ...notes, `${countsOf(comparison)}, against ${baseOf(comparison)}`].join('\n');
}

export function formatChangesMarkdown(original: Comparison): string {
  const comparison = inertCopy(original);
  const groups = alike(comparison.changes);
  const rows = groups.map(([{ effect, cosmetic }, names]) =>
    tableRow([code(names), `**${effect}**${cosmetic ? ', for comments or white space alone' : ''}`]),
  );
  return summaryOf([
    `## User-data: ${countsOf(comparison)}\n\nAgainst ${code(baseOf(comparison))}.\n`,
    ...(rows.length > 0 ? ['\n| resource | effect |\n| --- | --- |\n', ...rows] : []),
    ...(comparison.notes.length > 0 ? [codeBlock(comparison.notes.join('\n'))] : []),
    ...groups.map(
      ([{ effect, reason, notes, diff }, names]) =>
        `\n### ${effect}: ${code(names)}\n${codeBlock([reason, ...notes].join('\n'))}${diff && codeBlock(shortened(diff), 'diff')}`,
    ),
  ]);
}

/** The instances of one block mostly change alike, and are shown once. */
function alike(changes: readonly Change[]): [Change, string][] {
  const hasSeveral = new Set(changes.map(({ scenario }) => scenario)).size > 1;
  const groups = new Map<string, [Change, string[]]>();
  for (const change of changes) {
    const { resource, scenario, ...rest } = change;
    const key = JSON.stringify(rest);
    const group = groups.get(key) ?? [change, []];
    groups.set(key, group);
    group[1].push(hasSeveral && resource !== scenario ? `${resource} (${scenario})` : resource);
  }
  return [...groups.values()].map(([change, names]) => {
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
    return [change, inert(names.slice(0, MAX_NAMED).join(', ')) + more];
  });
}

function countsOf({ changes, unchanged }: Comparison): string {
  const counts = EFFECTS.flatMap((effect) => {
    const { length } = changes.filter((change) => change.effect === effect);
    return length > 0 ? `${length} ${effect}` : [];
  });
  return [...(counts.length > 0 ? counts : ['no change']), ...(unchanged > 0 ? [`${unchanged} the same`] : [])].join(
    ', ',
  );
}

function baseOf({ base: { rev, commit } }: Comparison): string {
  return commit.startsWith(rev) ? commit.slice(0, 10) : `${rev} (${commit.slice(0, 10)})`;
}

function linesOf(diff: string): string[] {
  return diff.split('\n').slice(0, -1);
}

function shortened(diff: string): string {
  const lines = linesOf(diff);
  const rest = lines.length > MAX_SUMMARY_LINES ? [`... and ${lines.length - MAX_SUMMARY_LINES} more lines`] : [];
  const cut = (line: string): string =>
    line.length > MAX_SUMMARY_COLUMNS ? `${line.slice(0, MAX_SUMMARY_COLUMNS)}...` : line;
  return [...lines.slice(0, MAX_SUMMARY_LINES).map(cut), ...rest].join('\n');
}
