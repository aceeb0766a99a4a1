import type { Location } from '../../source/location.js';
import type { MappedText } from '../../source/mapped-text.js';
import { TextBuilder } from '../evaluation/text-builder.js';
import { invalid } from '../faults.js';
import { checkNesting } from '../limits.js';
import { primitiveText } from '../values/expect.js';
import { BigFloat } from '../values/number.js';
import { bool, known, mapping, NULL, number, sequence, string, type Value } from '../values/value.js';

/** Go also escapes what HTML would read. */
export function quoteJson(text: string): string {
  return JSON.stringify(text).replace(
    /[<>&\u2028\u2029]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function encodeJson(root: Value, origin: Location): MappedText {
  const builder = new TextBuilder();
  const write = (given: Value, outer: Location): void => {
    const value = known(given);
    const at = value.at ?? outer;
    if (!('weight' in value))
      builder.add(value.kind === 'string' ? quoteJson(value.text) : (primitiveText(value) ?? 'null'), at);
    else {
      builder.add('items' in value ? '[' : '{', at);
      let separator = '';
      for (const [key, member] of 'items' in value ? value.items.entries() : value.entries) {
        builder.add(separator + (typeof key === 'string' ? `${quoteJson(key)}:` : ''), member.at ?? at);
        write(member, at);
        separator = ',';
      }
      builder.add('items' in value ? ']' : '}', at);
    }
  };
  write(root, origin);
  return builder.build(origin);
}

/** JSON.parse would round long numbers, so each travels as a marked string. */
export function decodeJson(text: string): Value {
  try {
    JSON.parse(text);
  } catch {
    throw invalid('The text is not valid JSON.');
  }
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  const unmark = (data: unknown, depth: number): Value => {
    checkNesting(depth);
    if (typeof data === 'string')
      return data.startsWith('s') ? string(data.slice(1)) : number(BigFloat.parse(data.slice(1)) as BigFloat);
    if (Array.isArray(data))
      return sequence(
        'tuple',
        data.map((item) => unmark(item, depth + 1)),
      );
    if (typeof data === 'boolean') return bool(data);
    if (!data) return NULL;
    return mapping(
      'object',
      Object.entries(data).map(([key, item]) => [key.slice(1), unmark(item, depth + 1)]),
    );
  };
  return unmark(JSON.parse(marked), 0);
}

/** The value of plain data, such as a scenario's `vars`. */
export function fromData(data: unknown): Value {
  return decodeJson(JSON.stringify(data));
}
