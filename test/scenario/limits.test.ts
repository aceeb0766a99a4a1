// Hostile scenario files, through the real command line under caps on memory and time.
import { expect, test } from 'vitest';
import { cappedBootcheck } from '../support/capped.js';

const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');
const laughs = (seed: string) =>
  `vars:\n a0: &a0 ${seed}\n${lines(30, (n) => ` a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`)}`;
const content = (matcher: string) => `checks:\n- {file: /a, content: ${matcher}}`;
const render = (scenario: string) =>
  cappedBootcheck(['render', '.'], { 'scenario.yaml': `user_data: c\n${scenario}`, c: '#!/bin/sh' });

test.for([
  ['aliases of aliases', laughs('x'), 'limit of 1 MiB or 1000 uses'],
  ['aliases of an empty list', laughs('[]'), 'limit of 1 MiB or 1000 uses'],
  ['aliases of a long text', `vars: {a: &a ${'x'.repeat(900_000)}, b: [${Array(900).fill('*a')}]}`, 'limit of 1 MiB'],
  ['an alias in its own anchor', 'vars: &a {b: *a}', 'limit of 1 MiB'],
  ['nested brackets', `vars: {a: ${'['.repeat(400_000)}${']'.repeat(400_000)}}`, 'limit of 64 levels'],
  ['nested dashes', `vars:\n a:\n  ${'- '.repeat(400_000)}x`, 'limit of 64 levels'],
  ['too many keys', `vars:\n${lines(80_000, (n) => ` k${n}: 1`)}`, 'limit of 200,000 tokens'],
  ['a pattern that multiplies', content('{matches: "((a{1000}){1000}){1000}"}'), 'invalid repeat count'],
  ['a long pattern', content(`{matches: ${'a'.repeat(1001)}}`), 'longer than 1000 characters'],
  ['nested matchers', content(`${'{not: '.repeat(40)}x${'}'.repeat(40)}`), '10 levels'],
])('%s: refused, with the limit and the line', async ([, scenario, limit]) => {
  const { exitCode, stderr } = await render(scenario);
  expect(stderr).toMatch(new RegExp(`scenario.yaml:\\d+: .*${limit}`));
  expect(exitCode).toBe(2);
});

test.for([
  ['many keys', `vars:\n${lines(24_000, (n) => ` k${n}: 1`)}`],
  [
    'a heavy pattern deep in a matcher',
    content(`${'{not: '.repeat(8)}{matches: "${'.{1000}'.repeat(140)}"}${'}'.repeat(8)}`),
  ],
])('%s, within the limits: read', async ([, scenario]) => {
  expect(await render(scenario)).toMatchObject({ exitCode: 0, stdout: '#!/bin/sh' });
});
