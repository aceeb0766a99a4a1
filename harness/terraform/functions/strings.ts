import { TextBuilder } from '../evaluation/text-builder.js';
import { invalid } from '../faults.js';
import { checkTextLength, checkWeight, LIMITS, withinLetters } from '../limits.js';
import { leadingSpace, lengthBeforeSpace } from '../syntax/template-tokens.js';
import { asInteger, asItems, asString, asText } from '../values/expect.js';
import { bool, mappedOf, type StringValue, string, stringList, type Value } from '../values/value.js';
import { binary, type Call, type Functions, onText, ternary, unary, variadic } from './function.js';

export type Edit = { start: number; end: number; text: string };

const SEGMENTER_WINDOW = 512;

/** Terraform counts what a reader sees as one character. */
export function characters(text: string): string[] {
  if (!/[^\n\t -~]/.test(withinLetters(text))) return text.split('');
  const segmenter = new Intl.Segmenter('en');
  const found: string[] = [];
  // Intl.Segmenter takes quadratic time on a long text, so it gets a window, whose last piece is read again.
  for (let start = 0; start < text.length; ) {
    const end = start + SEGMENTER_WINDOW;
    const pieces = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    if (end < text.length && pieces.length > 2) pieces.length -= 2;
    for (const piece of pieces) {
      found.push(piece);
      start += piece.length;
    }
  }
  return found;
}

function sliced(value: Value, range: (text: string) => [number, number]): StringValue {
  const { text, mapped } = asString(value);
  const [start, end] = range(text);
  return string((mapped ?? text).slice(start, Math.max(start, end)));
}

/** Replaces stretches of a string, and keeps the source map of the rest. */
export function edited(value: Value, edits: Iterable<Edit>, { at, run }: Call): StringValue {
  const given = asString(value);
  const source = mappedOf(given, at);
  const builder = new TextBuilder();
  let done = 0;
  for (const { start, end, text } of edits) {
    run.spend(2);
    builder.addMapped(source.slice(done, start));
    // An indent belongs to the line that it is put before.
    const place = start === end ? end : start;
    builder.add(text, source.locate(place) ?? at, source.spanAt(place)?.via);
    done = end;
  }
  builder.addMapped(source.slice(done));
  const result = builder.build(at);
  return string(given.mapped ? result : result.text);
}

export function* occurrences(text: string, wanted: string): Generator<number> {
  for (let index = text.indexOf(wanted); index >= 0; ) {
    yield index;
    const next = index + (wanted.length || ((text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1));
    index = next > text.length ? -1 : text.indexOf(wanted, next);
  }
}

function* indents(text: string, spaces: string): Generator<Edit> {
  for (const index of occurrences(text, '\n')) yield { start: index + 1, end: index + 1, text: spaces };
}

function split(separator: string, value: StringValue): Value {
  const pieces =
    separator === '' ? [...withinLetters(value.text)] : value.text.split(separator, LIMITS.valueWeight + 1);
  checkWeight(pieces.length);
  let end = -separator.length;
  return stringList(
    pieces.map((piece) => {
      end += separator.length + piece.length;
      return value.mapped?.slice(end - piece.length, end) ?? piece;
    }),
  );
}

function join(separator: string, items: readonly StringValue[], { at }: Call): Value {
  const builder = new TextBuilder();
  items.forEach((item, index) => {
    const mapped = mappedOf(item, at);
    builder.addMapped(mapped);
    if (index < items.length - 1) builder.add(separator, mapped.locate(item.text.length) ?? at);
  });
  const result = builder.build(at);
  return string(items.some((item) => item.mapped) ? result : result.text);
}

/** Go maps one letter to one letter, so ß stays ß. */
function recased(letter: string, changed: string): string {
  return [...changed].length === 1 ? changed : letter;
}

function trimRange(text: string, cut: ReadonlySet<string>): [number, number] {
  const letters = [...withinLetters(text)];
  const lengthTo = (count: number): number => letters.slice(0, Math.max(0, count)).join('').length;
  const isKept = (letter: string): boolean => !cut.has(letter);
  return [lengthTo(letters.findIndex(isKept)), lengthTo(letters.findLastIndex(isKept) + 1)];
}

function chompedLength(text: string): number {
  let length = text.length;
  while (text[length - 1] === '\n' || text[length - 1] === '\r') length--;
  return length;
}

export const stringFunctions: Functions = {
  chomp: unary((value) => sliced(value, (text) => [0, chompedLength(text)])),
  endswith: binary((text, end) => bool(asText(text).endsWith(asText(end)))),
  indent: binary((count, value, call) => {
    if (asInteger(count) < 0) throw invalid('The number of spaces cannot be negative.');
    checkTextLength(asInteger(count));
    return edited(value, indents(asText(value), ' '.repeat(asInteger(count))), call);
  }),
  join: variadic(2, ([separator, ...lists], call) =>
    join(asText(separator as Value), lists.flatMap(asItems).map(asString), call),
  ),
  lower: onText((text) =>
    withinLetters(text).replace(/[A-Z]|\P{ASCII}/gu, (letter) => [...letter.toLowerCase()][0] ?? letter),
  ),
  split: binary((separator, value) => split(asText(separator), asString(value))),
  startswith: binary((text, start) => bool(asText(text).startsWith(asText(start)))),
  strcontains: binary((text, part) => bool(asText(text).includes(asText(part)))),
  strrev: onText((text) => characters(text).reverse().join('')),
  substr: ternary((text, offset, length) => {
    const rest = characters(asText(text)).slice(asInteger(offset));
    return string(rest.slice(0, asInteger(length) < 0 ? undefined : asInteger(length)).join(''));
  }),
  title: onText((text) =>
    withinLetters(text).replace(/(?<=^|\p{White_Space}|[^\w\P{ASCII}])\p{Ll}/gu, (letter) =>
      recased(letter, letter.toUpperCase()),
    ),
  ),
  trim: binary((value, cut) => sliced(value, (text) => trimRange(text, new Set(asText(cut))))),
  trimprefix: binary((value, start) =>
    sliced(value, (text) => [text.startsWith(asText(start)) ? asText(start).length : 0, text.length]),
  ),
  trimspace: unary((value) => sliced(value, (text) => [leadingSpace(text), lengthBeforeSpace(text)])),
  trimsuffix: binary((value, end) =>
    sliced(value, (text) => [0, text.length - (text.endsWith(asText(end)) ? asText(end).length : 0)]),
  ),
  upper: onText((text) => withinLetters(text).replace(/\p{Ll}/gu, (letter) => recased(letter, letter.toUpperCase()))),
};
