import type { Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import { TextBuilder } from '../evaluation/text-builder.js';
import { invalid, isCatchable } from '../faults.js';
import { parseJson } from '../syntax/json.js';
import { primitiveText } from '../values/expect.js';
import { known, linesOf, unplaced, type Value } from '../values/value.js';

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
    if (value.kind === 'string') {
      builder.add('"', at);
      for (const [line, source] of linesOf(value, at)) builder.add(quoteJson(line).slice(1, -1), source);
      builder.add('"', at);
    } else if (!('weight' in value)) builder.add(primitiveText(value) ?? 'null', at);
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

export function decodeJson(text: string): Value {
  try {
    return unplaced(parseJson(MappedText.computed(text, { file: '' }), 'last wins'));
  } catch (error) {
    throw isCatchable(error) ? invalid(`The text is not valid JSON. ${error.message}`) : error;
  }
}

/** The value of plain data, such as a scenario's `vars`. */
export function fromData(data: unknown): Value {
  return decodeJson(JSON.stringify(data));
}
