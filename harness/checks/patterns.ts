import { JSONPathEnvironment, type JSONPathQuery } from 'json-p3';
import { RE2JS } from 're2js';

const LONGEST_PATTERN = 1000;

/** RE2 never backtracks, so no pattern can hang the harness. As in grep, `^` and `$` match at each line. */
export function compileRegex(pattern: string): RE2JS {
  if (pattern.length > LONGEST_PATTERN) throw new Error(`longer than ${LONGEST_PATTERN} characters`);
  return RE2JS.compile(pattern, RE2JS.MULTILINE);
}

export function quoteRegex(text: string): string {
  return RE2JS.quote(text);
}

const environment = new JSONPathEnvironment({ strict: false });
// These two run JavaScript's backtracking engine.
environment.functionRegister.delete('match');
environment.functionRegister.delete('search');

/** A JSONPath, whose leading `$.` may be left out. */
export function compilePath(path: string): JSONPathQuery {
  return environment.compile(path.startsWith('$') ? path : `$${/^[.[]/.test(path) ? '' : '.'}${path}`);
}
