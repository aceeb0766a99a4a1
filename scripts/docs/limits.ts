import { DEPTHS, TOTALS } from '../../harness/userdata/limits.js';
import { page, table } from './markdown.js';
import { readSources } from './sources.js';

/** A comment that starts with `Limit:`, and the constant under it. */
const LIMIT = /(?:\/\*\*|#) Limit: (.*?)(?: \*\/)?\n[\w ]+(?: =|:) ([^;,\n]+)/g;

/** A file is under the first heading that fits it. */
const HEADINGS: [string, RegExp][] = [
  ['Rendering', /^terraform/],
  ['Lint', /^(lint|userdata)/],
  ['Scenarios, steps and checks', /^(scenario|plan|render|checks|source\/yaml|guest\/probes\/checks)/],
  ['Mocks and clouds', /^(mocks|clouds|guest\/standin)/],
  ['Runs and reports', /^(commands|report|results)/],
  ['What is read of a boot', /./],
];

export function limitsPage(): string {
  const limits = readSources().flatMap(({ path, text }) =>
    [...text.matchAll(LIMIT)].map(([, what = '', value = '']) => ({
      heading: HEADINGS.find(([, paths]) => paths.test(path))?.[0],
      row: [amountOf(value), what],
    })),
  );
  const refusals = [
    ...Object.values(TOTALS).map(([, words]) => words),
    ...Object.entries(DEPTHS).map(([what, levels]) => `its ${what} nests deeper than ${levels} levels`),
  ];
  return page(
    'Limits',
    'the `Limit:` comments in harness/',
    ...HEADINGS.flatMap(([heading]) => [
      `## ${heading}`,
      table(
        ['at most', 'of'],
        limits.filter((limit) => limit.heading === heading).map(({ row }) => row),
      ),
    ]),
    '## User-data',
    'All parts, and all branches of a jinja template, count together. User-data gets `over-limit` if:',
    refusals.map((words) => `- ${words}`).join('\n'),
  );
}

/** `expression` is a number, or a size that is written as a product or a shift. */
function amountOf(expression: string): string {
  const plain = expression
    .replaceAll('_', '')
    .replace('MIB', '1 << 20')
    .replace(/<< (\d+)/, (_, bits) => `* ${2 ** bits}`);
  const amount = plain.split('*').reduce((product, factor) => product * Number(factor), 1);
  if (Number.isNaN(amount)) throw new Error(`cannot read the limit ${expression}`);
  if (!plain.includes('*')) return amount.toLocaleString('en');
  return amount < 2 ** 20 ? `${amount / 2 ** 10} KiB` : `${amount / 2 ** 20} MiB`;
}
