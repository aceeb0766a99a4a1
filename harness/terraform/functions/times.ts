import { invalid } from '../faults.js';
import { asText, mismatch } from '../values/expect.js';
import { string, type Value } from '../values/value.js';
import { binary, type Functions } from './function.js';

interface Time {
  /** Its UTC fields are what a clock in the zone shows. */
  clock: Date;
  nanoseconds: bigint;
  /** As `+01:00`. */
  zone: string;
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const SECOND = 10n ** 9n;
const UNITS = new Map(
  Object.entries({ ns: 1, us: 1e3, '\u00b5s': 1e3, '\u03bcs': 1e3, ms: 1e6, s: 1e9, m: 60e9, h: 3600e9 }),
);
const UTC = '+00:00';

const padded = (count: number, width = 2): string => String(count).padStart(width, '0');
const shortZone = (zone: string): string => (zone === UTC ? 'Z' : zone);

function timeOf(value: Value): Time {
  const [, shown = '', fraction = '', zone = ''] = TIMESTAMP.exec(asText(value)) ?? [];
  const clock = new Date(`${shown}Z`);
  // Date rolls 30 February over into March.
  if (!shown || !clock.toJSON()?.startsWith(shown)) throw mismatch('a timestamp such as 2024-01-31T12:00:00Z', value);
  const nanoseconds = BigInt(fraction.slice(0, 9).padEnd(9, '0'));
  return { clock, nanoseconds, zone: /^(Z|-00:00)$/.test(zone) ? UTC : zone };
}

/** In nanoseconds, which Go keeps in 64 bits. */
function durationOf(value: Value): bigint {
  const text = asText(value);
  const terms = text.replace(/^[+-]/, '');
  if (terms === '0') return 0n;
  let total = 0n;
  let read = 0;
  for (const [term, whole = '', fraction = '', name = ''] of terms.matchAll(/(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]+)/gy)) {
    const unit = UNITS.get(name);
    if (!unit) break;
    total += (BigInt(whole + fraction) * BigInt(unit)) / 10n ** BigInt(fraction.length);
    read += term.length;
  }
  if (!terms || read < terms.length || total >= 2n ** 63n) throw mismatch('a duration such as 1h30m', value);
  return text.startsWith('-') ? -total : total;
}

function fieldsOf({ clock, zone }: Time): Map<string, string> {
  const named = (options: Intl.DateTimeFormatOptions): string =>
    clock.toLocaleString('en-US', { ...options, timeZone: 'UTC' });
  const [month, day] = [named({ month: 'long' }), named({ weekday: 'long' })];
  const [year, hour] = [clock.getUTCFullYear(), clock.getUTCHours()];
  const counts = {
    M: clock.getUTCMonth() + 1,
    D: clock.getUTCDate(),
    h: hour,
    H: hour % 12 || 12,
    m: clock.getUTCMinutes(),
    s: clock.getUTCSeconds(),
  };
  const fields = new Map(
    Object.entries({
      YYYY: padded(year, 4),
      YY: padded(year % 100),
      MMMM: month,
      MMM: month.slice(0, 3),
      EEEE: day,
      EEE: day.slice(0, 3),
      AA: hour < 12 ? 'AM' : 'PM',
      aa: hour < 12 ? 'am' : 'pm',
      ZZZZZ: zone,
      ZZZZ: zone.replace(':', ''),
      ZZZ: zone === UTC ? 'UTC' : zone.replace(':', ''),
      Z: shortZone(zone),
    }),
  );
  for (const [letter, count] of Object.entries(counts))
    fields.set(letter, String(count)).set(letter + letter, padded(count));
  return fields;
}

export const timeFunctions: Functions = {
  formatdate: binary((format, timestamp) => {
    const fields = fieldsOf(timeOf(timestamp));
    const expand = (token: string): string => {
      if (token === "''") return "'";
      if (token === "'") throw invalid('A quote in the date format is not closed.');
      if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
      const field = fields.get(token);
      if (!field) throw invalid(`"${token}" is not a part of a date format.`, "Put literal letters in 'quotes'.");
      return field;
    };
    return string(asText(format).replace(/''|'(?:[^']|'')*'|'|([A-Za-z])\1*/g, expand));
  }),
  timeadd: binary((timestamp, duration) => {
    const { clock, nanoseconds, zone } = timeOf(timestamp);
    const added = nanoseconds + durationOf(duration);
    const seconds = added / SECOND - (added % SECOND < 0n ? 1n : 0n);
    const sum = new Date(clock.getTime() + Number(seconds) * 1000);
    return string(sum.toISOString().replace(/^\+0*|\.000Z$/g, '') + shortZone(zone));
  }),
};
