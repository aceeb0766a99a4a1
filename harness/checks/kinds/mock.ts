import * as z from 'zod';
import type { Question } from '../../agent/ask.js';
import { excerpt } from '../../source/excerpts.js';
import { CannotTell, defineKind, flag, subject } from '../kind.js';
import { compare } from '../matching/match.js';
import { numberMatcher, textMatcher } from '../matching/matcher.js';

const callsAnswer = z.array(z.object({ user: z.string(), args: z.array(z.string()) })).nullable();

function mockCalls(name: string): Question<z.output<typeof callsAnswer>> {
  return { probe: 'mock_calls', args: { name }, answer: callsAnswer };
}

export const mock = defineKind({
  keys: {
    mock: subject(/\S/, 'the name of a mocked command').describe(
      'A key of `mocks.commands`. Calls are counted over the whole run, reboots included.',
    ),
  },
  asserts: {
    called: flag,
    args: textMatcher.describe('Only calls with such arguments count. They are joined by spaces.'),
    user: textMatcher.describe('Only calls by this user count.'),
    count: numberMatcher,
  },
  ask: (check) => [mockCalls(check.mock)],
  judge(check, [calls]) {
    if (!calls) throw new CannotTell(`this guest has no mock of ${check.mock}, so no calls were recorded`);
    const counted = calls.filter(
      ({ user, args }) => [...compare('', user, check.user), ...compare('', args.join(' '), check.args)].length === 0,
    );
    const failures = compare('count', counted.length, check.count);
    const called = check.called ?? (check.count === undefined ? true : undefined);
    if (called === false && counted.length > 0) failures.push({ message: 'expected no such call, but there was one' });
    if (called && counted.length === 0) {
      const actual = calls.length > 0 ? 'no call had that user and those args' : 'it never was';
      failures.push({ message: `expected it to be called, but ${actual}` });
    }
    const evidence = excerpt(calls.map(({ user, args }) => `${user}: ${[check.mock, ...args].join(' ')}`).join('\n'));
    return failures.map((failure) => ({ ...failure, evidence }));
  },
});
