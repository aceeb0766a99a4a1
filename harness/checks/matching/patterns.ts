import { JSONPathEnvironment, type JSONPathQuery, type JSONValue } from 'json-p3';
import { RE2JS } from 're2js';
import { interruptAfter } from '../../source/interrupt.js';
import { CannotTell } from '../kind.js';

/** Limit: the characters of a regular expression. */
const LONGEST_PATTERN = 1000;
/** Limit: milliseconds for one regular expression or JSON path. */
const LONGEST_SEARCH_MS = 5000;

/** RE2 never backtracks. As in grep, `^` and `$` match at each line. */
export function compileRegex(pattern: string): RE2JS {
  if (pattern.length > LONGEST_PATTERN) throw new Error(`longer than ${LONGEST_PATTERN} characters`);
  return RE2JS.compile(pattern, RE2JS.MULTILINE);
}

export function quoteRegex(text: string): string {
  return RE2JS.quote(text);
}

/** Where `pattern` first matches, or -1. */
export function search(pattern: string, text: string): number {
  return inTime(`/${pattern}/`, () => {
    const found = compileRegex(pattern).matcher(text);
    return found.find() ? found.start() : -1;
  });
}

/** A JSONPath, or its short form: `items.0.id` for `$.items[0].id`. */
export function compilePath(path: string): JSONPathQuery {
  const full = path.startsWith('$') ? path : `$${/^[.[]/.test(path) ? '' : '.'}${path}`;
  return new JSONPathEnvironment().compile(/^[\w.-]+$/.test(path) ? full.replace(/\.(\d+)(?=\.|$)/g, '[$1]') : full);
}

/** What a path selects: a value if it can name only one, else a list. */
export function select<T extends JSONValue>(document: T, path: string): T | T[] | undefined {
  const query = compilePath(path);
  const values = inTime(path, () => query.query(document).values()) as T[];
  return query.singularQuery() || values.length === 0 ? values[0] : values;
}

function inTime<T>(what: string, work: () => T): T {
  const tooLong = (): Error => new CannotTell(`matching ${what} took more than ${LONGEST_SEARCH_MS / 1000}s`);
  return interruptAfter(LONGEST_SEARCH_MS, work, tooLong);
}
