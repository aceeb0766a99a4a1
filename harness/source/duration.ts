import * as z from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const LONGEST_MS = 24 * 3_600_000;

export const DURATION_HINT = 'a duration such as 90s, 5m or 1m30s, of at most 24h';

/** Milliseconds in `90s`, `5m`, `1m30s` or a bare number of seconds. */
export function parseDuration(value: string | number): number | undefined {
  const text = /^[\d.]+$/.test(String(value)) ? `${value}s` : String(value);
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)(ms|s|m|h)/g))
    total += Number(amount) * (UNIT_MS[unit ?? ''] ?? 0);
  return total > 0 && total <= LONGEST_MS ? Math.ceil(total) : undefined;
}

export function formatDuration(ms: number): string {
  return ms >= 120_000 && ms % 60_000 === 0 ? `${ms / 60_000}m` : `${Number((ms / 1000).toFixed(1))}s`;
}

/** A duration in a scenario file, read as milliseconds. */
export const durationSchema = z
  .union([z.string(), z.number()], { error: `expected ${DURATION_HINT}` })
  .transform((value, context) => {
    const ms = parseDuration(value);
    if (ms === undefined) context.addIssue({ code: 'custom', message: `expected ${DURATION_HINT}` });
    return ms ?? z.NEVER;
  });
