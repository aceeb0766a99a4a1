import * as z from 'zod';
import { messageOf } from '../../source/errors.js';
import { compilePath, compileRegex } from './patterns.js';
import { explained, isMapping, type Problem, problemsWith, problemsWithKeys } from './precise.js';

export type Scalar = string | number | boolean | null;
export type Value = Scalar | Value[] | { [key: string]: Value };

/** Every operator that is given has to hold. */
export interface Operators {
  equals?: Value;
  contains?: Scalar | Scalar[];
  starts_with?: string;
  ends_with?: string;
  matches?: string;
  gt?: number | string;
  gte?: number | string;
  lt?: number | string;
  lte?: number | string;
  not?: Matcher;
  all?: Matcher[];
  any?: Matcher[];
  json?: Record<string, Matcher>;
}

/** A bare value means `equals`; held against a list, it means `contains`. */
export type Matcher = Scalar | Operators;

const EMPTY = 'this is empty, so it asserts nothing';

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const words = z.string({ error: 'expected text: put it in quotes' }).min(1, EMPTY);
const item = z.union([z.string().min(1, EMPTY), z.number(), z.boolean()], { error: 'expected text or a number' });
const items = z.array(item).min(1, EMPTY);
const bound = z.union([z.number(), z.string().regex(/^-?\d|\$\{/, 'expected a number')], {
  error: 'expected a number',
});

function compilable(compile: (text: string) => unknown, what: string): z.ZodString {
  const compiled = new Set<string>();
  return words.superRefine((text, context) => {
    if (compiled.has(text)) return;
    try {
      compile(text.replace(/\$?\$\{[\w.-]+\}/g, 'x'));
      compiled.add(text);
    } catch (error) {
      context.addIssue(`bad ${what}: ${messageOf(error).replace('error parsing regexp: ', '')}`);
    }
  });
}

export const jsonPath = compilable(compilePath, 'JSON path');

/** Any matcher. Null is a value to it, as in JSON. */
export const valueMatcher: z.ZodType<Matcher, Matcher> = z.lazy(() => anyMatcher);
const several = z.array(valueMatcher, { error: 'expected a list of matchers' }).min(1, EMPTY);

/** A mapping from names to matchers. */
export function matchersBy(key: z.ZodString): z.ZodType<Record<string, Matcher>, Record<string, Matcher>> {
  const error = (issue: z.core.$ZodRawIssue): string | undefined =>
    issue.code === 'invalid_key' ? issue.issues[0]?.message : 'expected a mapping';
  return z.record(key, valueMatcher, { error }).refine((record) => Object.keys(record).length > 0, EMPTY);
}

const operators = z
  .strictObject({
    equals: z
      .json()
      .describe(
        'Is this value. Final newlines do not count, and 80 equals "80". A list is compared whole and in order.',
      ),
    contains: z
      .union([item, items], { error: 'expected text, or a list of texts' })
      .describe('Has this text or item, or each of these.'),
    starts_with: words,
    ends_with: words,
    matches: compilable(compileRegex, 'regular expression (RE2 syntax)').describe(
      'Has a match of this RE2 pattern. `^` and `$` match at each line. There is no look-around and no back-reference.',
    ),
    gt: bound,
    gte: bound,
    lt: bound,
    lte: bound,
    not: valueMatcher.describe(
      'Does not satisfy it. Text that is no number, or no JSON, fails a comparison or a `json` under `not` too.',
    ),
    all: several.describe('Satisfies each.'),
    any: several.describe('Satisfies one.'),
    json: matchersBy(jsonPath).describe(
      'A matcher for each path into the JSON, such as `disks.0.name` or `$.disks[?@.ok].name`. A path that can select several values gives a list.',
    ),
  })
  .partial();

function explainMatcher(value: unknown): Problem[] {
  if (Array.isArray(value)) return here('a list could mean several things: put it under all, any, contains or equals');
  if (!isMapping(value)) return scalar.safeParse(value).success ? [] : here('expected a value or a matcher');
  return Object.keys(value).length === 0 ? here(EMPTY) : problemsWithKeys(operators, value, 'a matcher');
}

function here(message: string): Problem[] {
  return [{ path: [], message }];
}

const anyMatcher = explained(z.union([scalar, operators]).meta({ id: 'matcher' }), explainMatcher);

/** The values that a matcher compares its subject with as a whole. */
function comparands(matcher: Matcher, path: PropertyKey[] = []): { value: unknown; path: PropertyKey[] }[] {
  if (matcher === null || typeof matcher !== 'object') return [{ value: matcher, path }];
  return Object.entries(matcher).flatMap(([key, value]) => {
    if (key === 'not') return comparands(value, [...path, key]);
    if (key === 'all' || key === 'any')
      return (value as Matcher[]).flatMap((each, index) => comparands(each, [...path, key, index]));
    return /^(equals|[gl]te?)$/.test(key) ? [{ value, path: [...path, key] }] : [];
  });
}

/** A matcher whose values pass `complain`. */
export function matcherOf(complain: (value: unknown) => string | undefined): z.ZodType<Matcher, Matcher> {
  return valueMatcher.superRefine((matcher, context) => {
    for (const { value, path } of comparands(matcher)) {
      if (typeof value === 'string' && value.includes('${')) continue;
      const message = value === null ? 'this has no value: write "" for empty text' : complain(value);
      if (message) context.addIssue({ code: 'custom', message, path });
    }
  });
}

export const textMatcher = matcherOf(() => undefined);
export const numberMatcher = matcherOf((value) => (/^-?\d+$/.test(String(value)) ? undefined : 'expected a number'));
/** For a list, where a bare list names items that it has to have. */
export const listMatcher = explained(z.union([items, textMatcher]), (value) =>
  problemsWith(Array.isArray(value) ? items : textMatcher, value),
);
