import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MappedText } from '../../harness/source/mapped-text.js';
import { Run } from '../../harness/terraform/evaluation/run.js';
import { renderToText } from '../../harness/terraform/evaluation/template-file.js';
import { Fault } from '../../harness/terraform/faults.js';
import { InputFiles } from '../../harness/terraform/files.js';
import { FUNCTIONS } from '../../harness/terraform/functions/index.js';
import { parseBody } from '../../harness/terraform/syntax/body.js';
import { folderWith } from '../support/files.js';
import { render, renderTemplate } from './rendering.js';

const aliases = Array.from({ length: 40 }, (_, n) => `- &a${n + 1} [*a${n}, *a${n}]`).join('\\n');

test.each(
  Object.entries({
    'file size': 'a'.repeat(17 * 2 ** 20),
    brackets: `\${${'['.repeat(5000)}}`,
    directives: '%{ if true }'.repeat(5000),
    recursion: '${templatefile("a.tftpl", {})}',
    loops: `${'%{ for a in range(1000) }'.repeat(4)}${'%{ endfor }'.repeat(4)}`,
    output: '%{ for a in range(1000) }${format("%9999999s", "")}%{ endfor }',
    width: '${format("%99999999999s", "")}',
    indent: '${indent(1e12, "a")}',
    product: '${setproduct(range(1000), range(1000), range(1000))}',
    number: '${1e999999999}',
    aliases: `\${jsonencode(yamldecode("- &a0 x\\n${aliases}"))}`,
  }),
)('%s past the limit is refused', async (_, template) => {
  expect((await renderTemplate(template)).findings[0]?.rule).toBe('render-limit');
});

test('a gzip bomb is refused', async () => {
  expect((await render({ a: gzipSync(Buffer.alloc(40 * 2 ** 20)) }, { user_data: 'a' })).findings[0]?.rule).toBe(
    'render-limit',
  );
});

test('a long chain of deep locals is refused before the stack ends', async () => {
  const locals = Array.from(
    { length: 90 },
    (_, n) => `a${n} = ${'upper("x${'.repeat(20)}local.a${n + 1}${'}")'.repeat(20)}`,
  );
  const main = `locals {\n${locals.join('\n')}\na90 = 1\n}\nresource "aws_instance" "a" { user_data = local.a0 }`;
  expect((await render({ 'main.tf': main }, { terraform: {} })).findings[0]?.rule).toBe('render-limit');
});

const dir = folderWith();

function survives(text: string) {
  const source = MappedText.verbatim(text, 'a');
  for (const read of [() => parseBody(source), () => renderToText(source, new Map(), new Run(dir, new InputFiles()))])
    try {
      read();
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      expect(error.findings[0]?.file).toBeDefined();
    }
}

test('any run of tokens gives a result or a placed finding', () => {
  const token = fc.constantFrom(
    ...'${ %{ } ~ " \\ [ ] ( ) { , : ? = . * ... 1 a if for in endif <<E E # /* - ! => \n \r \0 é'.split(' '),
    ' ',
  );
  fc.assert(
    fc.property(fc.array(token, { maxLength: 25 }), (tokens) => survives(tokens.join(''))),
    { seed: 1, numRuns: 3000 },
  );
});

test('any call gives a result or a placed finding', () => {
  const value = fc.constantFrom(
    'null',
    '-1',
    '0',
    '2',
    '1.5',
    '1e40',
    '""',
    '"a"',
    '"/(/"',
    '"%5d"',
    '"\\u0000"',
    '"10.0.0.0/8"',
    'true',
    '[]',
    '[1, "a"]',
    '[null]',
    '[[1]]',
    '{}',
    '{a = [1]}',
  );
  const call = fc.tuple(fc.constantFrom(...FUNCTIONS.keys()), fc.array(value, { minLength: 1, maxLength: 3 }));
  fc.assert(
    fc.property(call, ([name, args]) => survives(`\${jsonencode(${name}(${args}))}`)),
    { seed: 1, numRuns: 6000 },
  );
});

test("a list as formatlist's format is a finding", async () => {
  const { findings } = await renderTemplate('${jsonencode(formatlist([], null))}');
  expect(findings).toMatchObject([{ severity: 'error', line: 1 }]);
});
