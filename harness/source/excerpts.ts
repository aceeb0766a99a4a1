const CLIPPED_LINES = 100;
/** Limit: characters of a log's line that is searched. */
const LONGEST_SEARCHED_LINE = 3000;
/** Limit: lines of a finding's evidence. */
const MAX_LINES = 20;
const LONGEST_LINE = 400;

/** Bounds a text from the guest before patterns are tried on it. Lines stay whole, so that masking finds every secret. */
export function clip(text: string): string {
  const lines = text.split('\n');
  const kept =
    lines.length > 2 * CLIPPED_LINES
      ? [...lines.slice(0, CLIPPED_LINES), '...', ...lines.slice(-CLIPPED_LINES)]
      : lines;
  return kept
    .map((line) => (line.length > LONGEST_SEARCHED_LINE ? `(a line of ${line.length} characters)` : line))
    .join('\n');
}

/** The end of a program's output. */
export function lastLines(output: string, most = 15): string {
  // Of a progress bar, a terminal would show only the last state.
  const lines = clip(output)
    .split('\n')
    .map((line) => line.trimEnd().split('\r').at(-1) ?? '');
  return lines.filter(Boolean).slice(-most).join('\n');
}

/** The first or last lines of a text, with a count of the others. */
export function excerpt(text: string, keep: 'first' | 'last' = 'first'): string {
  const lines = text.trimEnd().split('\n');
  const kept = (keep === 'first' ? lines.slice(0, MAX_LINES) : lines.slice(-MAX_LINES)).map((line) => shorten(line));
  const gap = lines.length > MAX_LINES ? [`… ${lines.length - MAX_LINES} more lines`] : [];
  return (keep === 'first' ? [...kept, ...gap] : [...gap, ...kept]).join('\n');
}

/** Cuts between words only: half of a secret would get past the masker. */
export function shorten(line: string, longest = LONGEST_LINE): string {
  if (line.length <= longest) return line;
  const end = Math.max(0, ...[' ', '"', '<'].map((mark) => line.lastIndexOf(mark, longest)));
  return `${line.slice(0, end)}… (${line.length - end} more characters)`;
}
