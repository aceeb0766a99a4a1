import { MappedText } from '../../source/mapped-text.js';
import { placed } from '../faults.js';
import { checkWeight } from '../limits.js';
import { BigFloat } from '../values/number.js';
import { bool, NULL, number, objectOf, string, tupleOf, type Value } from '../values/value.js';
import { Cursor } from './cursor.js';

const SPACE = /[ \t\r\n]*/y;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

/** What becomes of a key that an object has twice. A function says, by the keys down to it, whether to list both. */
type RepeatedKeys = 'refused' | 'last wins' | ((path: readonly string[]) => boolean);

/** Unlike JSON.parse, this keeps the line of each value and fault, and every digit of a number. */
export function parseJson(source: MappedText, repeatedKeys: RepeatedKeys): Value {
  const cursor = new Cursor(source);
  // HCL skips a byte order mark, and JSON does not.
  cursor.offset = 0;
  const path: string[] = [];
  let count = 0;

  /** The cursor's own `take` would skip comments, which JSON does not have. */
  function take(token: RegExp): string | undefined {
    cursor.matchHere(SPACE);
    return cursor.matchHere(token);
  }

  function parseString(): string | undefined {
    const written = take(STRING);
    try {
      return written && JSON.parse(written);
    } catch {
      throw cursor.error('This string has a tab, or a backslash that starts no valid escape.');
    }
  }

  function parseMembers(closer: RegExp, parseMember: () => void): void {
    if (take(closer)) return;
    do cursor.nested(parseMember);
    while (take(/,/y));
    if (!take(closer)) throw cursor.expected('"," or a closing bracket');
  }

  function parseObject(): Value {
    const entries = new Map<string, Value>();
    parseMembers(/\}/y, () => {
      const key = parseString();
      if (key === undefined) throw cursor.expected('a key in double quotes');
      const at = source.locate(cursor.offset - 1) ?? cursor.here();
      if (!take(/:/y)) throw cursor.expected('":"');
      path.push(key);
      const value = { ...parseValue(), at };
      const earlier = repeatedKeys !== 'last wins' && key !== '//' && entries.get(key);
      if (earlier && !(typeof repeatedKeys === 'function' && repeatedKeys(path) && [earlier, value].every(isContainer)))
        throw cursor.error(`"${key}" is already set on line ${earlier.at?.line}.`, at);
      // Each repeat copies the list.
      if (earlier) count += itemsOf(earlier).length;
      entries.set(key, earlier ? { ...tupleOf([earlier, value].flatMap(itemsOf)), at: earlier.at } : value);
      path.pop();
    });
    return objectOf(entries);
  }

  function parseArray(): Value {
    const items: Value[] = [];
    parseMembers(/\]/y, () => {
      cursor.matchHere(SPACE);
      const at = source.locate(cursor.offset) ?? cursor.here();
      items.push({ ...parseValue(), at });
    });
    return tupleOf(items);
  }

  function parseValue(): Value {
    checkWeight(++count);
    cursor.matchHere(SPACE);
    const start = cursor.offset;
    const text = parseString();
    if (text !== undefined) return string(withLines(text, source, start));
    const digits = take(NUMBER);
    if (digits) return number(BigFloat.parse(digits) as BigFloat);
    const word = take(/true|false|null|[[{]/y);
    if (!word) throw cursor.expected('a JSON value');
    return word === '{' ? parseObject() : word === '[' ? parseArray() : word === 'null' ? NULL : bool(word === 'true');
  }

  try {
    const value = parseValue();
    cursor.matchHere(SPACE);
    if (!cursor.atEnd) throw cursor.expected('the end of the JSON');
    return value;
  } catch (error) {
    throw placed(error, cursor.here());
  }
}

function isContainer(value: Value): boolean {
  return 'entries' in value || 'items' in value;
}

function itemsOf(value: Value): readonly Value[] {
  return 'items' in value ? value.items : [value];
}

/** Each line of a string keeps the source that its escaped form has, since jsonencode() may have brought it from a file. */
function withLines(text: string, source: MappedText, start: number): string | MappedText {
  if (!text.includes('\n') || source.spans.length < 2) return text;
  const escapes = /\\(u000a|.)/gi;
  escapes.lastIndex = start;
  let from = start + 1;
  const lines = text.split(/(?<=\n)/).map((line) => {
    const piece = MappedText.computed(line, source.locate(from));
    for (let found = escapes.exec(source.text); found && !/^(n|u000a)$/i.test(found[1] ?? ''); )
      found = escapes.exec(source.text);
    from = escapes.lastIndex;
    return piece;
  });
  return MappedText.concat(lines);
}
