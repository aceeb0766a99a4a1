// Templates that take seconds to reach their limit, through the real command line under caps on memory and time.
import { expect, test } from 'vitest';
import { cappedBootcheck } from '../support/capped.js';

const loops = (depth: number, head: string, body: string) =>
  `%{ for a in ${head} }`.repeat(depth) + body + '%{ endfor }'.repeat(depth);
const doubling = (seed: string) => `%{ for a in ["${seed}"] }${loops(50, '["${a}${a}"]', '${a}')}%{ endfor }`;

test.for([
  ['empty loops', loops(4, 'range(1000)', ''), '10,000,000 steps'],
  ['loops that write', loops(3, 'range(1000)', 'x${a}\n'), '1,200,000 pieces'],
  ['loops that collect', `\${${'[for a in range(1000) : '.repeat(3)}a]]]}`, '300,000 elements'],
  ['a word that doubles', doubling('word'), '32 MiB'],
  ['a line that doubles', doubling('x\\n'), '1,200,000 pieces'],
  ['a long sum', `\${${'1+'.repeat(4_000_000)}1}`, '300,000 terms'],
  ['a long heredoc', `\${<<E\n${'\n'.repeat(8_000_000)}E\n}`, '300,000 terms'],
  ['a quadratic search', '${length(regexall(" *x| ", format("%2000000s", "")))}', '5s'],
] as const)('%s: refused, with the limit', async ([, template, limit]) => {
  const { exitCode, stderr } = await cappedBootcheck(['render', 'a.tftpl'], { 'a.tftpl': template });
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(`render-limit +a.tftpl[^]*limit of ${limit}`)]);
});
