import { code, page, table } from './markdown.js';
import { readSources } from './sources.js';

const COMMENT = String.raw`(?:/\*\* (.*) \*/\n *)?`;
const DECLARATION = new RegExp(
  String.raw`^${COMMENT}export (?:async |abstract )?(function|class|const|interface) (\w+)([\s\S]*?)(?: \{\}?| = .*\(\{)$`,
  'gm',
);
const MEMBER = new RegExp(`^ +${COMMENT}(?:readonly )?(\\w.*);$`, 'gm');
/** The files that declare what `bootcheck` exports, and the options that it takes. */
const FILES =
  /^(commands\/(boot\/(boot|guest|plan)|init\/init|explain\/explain|clean|lint|render|run|verify)|plan\/options|render\/request|source\/errors)\.ts$/;

export function apiPage(): string {
  const sources = readSources();
  const textOf = (file: string): string => sources.find(({ path }) => path === file)?.text ?? '';
  const exported = new Set(
    textOf('index.ts')
      .replace(/from .*/g, '')
      .match(/\w+/g),
  );
  const library = sources
    .filter(({ path }) => FILES.test(path))
    .flatMap(({ text }) => declarationsIn(text))
    .filter(({ name, kind }) => exported.has(name) || (kind === 'interface' && /(Options|Overrides)$/.test(name)));
  const vitest = textOf('vitest/index.ts');
  return page(
    'The library',
    'the comments of its declarations',
    '[Test from code](../api.md) shows these in use. A `Result` is [what the JSON holds](result.md). An option with ' +
      'no words is [the flag](cli.md#flags) of its name.',
    '## Functions and errors',
    declarationTable(library.filter(({ kind }) => kind !== 'interface')),
    '## bootcheck/vitest',
    declarationTable(declarationsIn(vitest)),
    'It adds these matchers to `expect`:',
    memberTable(bodyAfter(vitest, vitest.indexOf('interface Matchers'))),
    ...library
      .filter(({ kind }) => kind === 'interface')
      .flatMap(({ name, rest, comment, body }) => [
        `## ${name}`,
        [comment, rest && `It ${rest.replace(/(?<=extends ).*/, code)}.`].filter(Boolean).join(' '),
        body && memberTable(body),
      ]),
  );
}

function declarationsIn(text: string) {
  return [...text.matchAll(DECLARATION)].map(
    ({ 0: whole, 1: comment, 2: kind, 3: name = '', 4: rest = '', index }) => ({
      comment,
      kind,
      name,
      rest: rest
        .replace(/\(\s+/, '(')
        .replace(/,\s+\)/, ')')
        .replace(/\s+/g, ' ')
        .trim(),
      body: whole.endsWith('{') ? bodyAfter(text, index) : '',
    }),
  );
}

function bodyAfter(text: string, index: number): string {
  return /\{\n([\s\S]*?)^ *\}$/m.exec(text.slice(index))?.[1] ?? '';
}

function declarationTable(declarations: ReturnType<typeof declarationsIn>): string {
  const rows = declarations.map(({ name, kind, rest, comment }) => [
    code(`${name}${kind === 'class' ? ' ' : ''}${rest}`),
    comment,
  ]);
  return table(['export', 'meaning'], rows);
}

function memberTable(body: string): string {
  const members = [...body.matchAll(MEMBER)].filter(([, comment]) => !comment?.startsWith('@internal'));
  return table(
    ['member', 'meaning'],
    members.map(([, comment, member]) => [code(member), comment]),
  );
}
