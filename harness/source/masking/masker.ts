import { type Form, formsOf, SHORTEST_SECRET } from './forms.js';
import { OpaqueFinder } from './opaque.js';
import { PieceFinder, type Stretch } from './pieces.js';
import { findShort } from './short.js';
import { bytesOf, readingsOf } from './unescape.js';

export const MASK = '***';

const LONG_ENCODING = 12;

/** Hides secret values, however they have been quoted, escaped, encoded, hashed or cut. */
export class Masker {
  readonly secrets: readonly string[];
  #index?: { forms: Form[]; pieces: PieceFinder; short: string[]; opaque: OpaqueFinder };

  constructor(secrets: Iterable<string> = []) {
    this.secrets = [...new Set(secrets)];
  }

  /** One that hides these values too. */
  with(more: readonly string[]): Masker {
    return more.length > 0 ? new Masker([...this.secrets, ...more]) : this;
  }

  /** The text keeps its lines. */
  mask(text: string): string {
    const stretches = this.#find(text);
    if (stretches.length === 0) return text;
    const bytes = Buffer.from(text);
    let masked = '';
    let done = 0;
    for (const { start, end } of joined(stretches, bytes)) {
      masked += bytes.toString('utf8', done, start) + bytes.toString('utf8', start, end).replace(/\S.*/g, MASK);
      done = end;
    }
    return masked + bytes.toString('utf8', done);
  }

  /** The lines, counted from 0, on which a whole secret begins. A piece is worth masking, but may be chance. */
  linesWithSecret(text: string): number[] {
    const starts = this.#find(text).flatMap(({ start, isWhole }) => (isWhole ? start : []));
    const bytes = Buffer.from(text);
    const lines = new Set<number>();
    let line = 0;
    let done = 0;
    for (const start of starts) {
      for (; done < start; done++) if (bytes[done] === 0x0a) line++;
      lines.add(line);
    }
    return [...lines];
  }

  // No regular expression holds a secret: a long one is too large for it, and the error would quote it.
  #find(text: string): Stretch[] {
    if (this.secrets.length === 0) return [];
    if (!this.#index) {
      const trimmed = this.secrets.map((secret) => secret.trim()).filter(Boolean);
      const forms = trimmed.filter(({ length }) => length >= SHORTEST_SECRET).flatMap(formsOf);
      const short = trimmed.filter(({ length }) => length < SHORTEST_SECRET).map(bytesOf);
      // One search for each form is slow, and a long encoding is found by its letters.
      const literal = forms.filter(({ text, isEncoded }) => !isEncoded || text.length < LONG_ENCODING);
      this.#index = { forms: literal, pieces: new PieceFinder(forms), short, opaque: new OpaqueFinder(trimmed) };
    }
    const { forms, pieces, short, opaque } = this.#index;
    const found: Stretch[] = [];
    for (const { text: plain, origin } of readingsOf(bytesOf(text))) {
      const finders = [occurrences(forms, plain), pieces.find(plain), findShort(short, plain), opaque.find(plain)];
      for (const { start, end, isWhole } of finders.flatMap((finder) => [...finder]))
        found.push({ start: origin(start), end: origin(end), isWhole });
    }
    return found.sort((a, b) => a.start - b.start);
  }
}

function* occurrences(forms: readonly Form[], within: string): Generator<Stretch> {
  for (const { text, isWhole } of forms) {
    for (let start = within.indexOf(text); start >= 0; start = within.indexOf(text, start + text.length))
      yield { start, end: start + text.length, isWhole };
  }
}

/** Those that overlap as one, and none ending inside a character. */
function joined(stretches: readonly Stretch[], bytes: Buffer): { start: number; end: number }[] {
  const isInside = (index: number): boolean => ((bytes[index] ?? 0) & 0xc0) === 0x80;
  const ranges: { start: number; end: number }[] = [];
  for (let { start, end } of stretches) {
    while (isInside(start)) start--;
    while (isInside(end)) end++;
    const last = ranges.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else ranges.push({ start, end });
  }
  return ranges;
}
