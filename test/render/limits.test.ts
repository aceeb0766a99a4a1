// Inputs that are small to write and huge to work out, through the real command line under caps on memory and time.
// Those that take seconds to reach their limit are in test/full/render-limits.test.ts.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cappedBootcheck } from '../support/capped.js';

const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');
const YAML = '${jsonencode(yamldecode(file("data")))}';
const JSON_FILE = '${jsonencode(jsondecode(file("data")))}';
const shared = (use: string) =>
  `%{ for a in [[for n in range(990) : {}]] }\${${use.replaceAll('BIG', '[for n in range(1000) : a]')}}%{ endfor }`;
const GZIP_BOMB = gzipSync(Buffer.alloc(40 * 2 ** 20));

test.for([
  ['a huge file', 'a'.repeat(17 * 2 ** 20), '16 MiB'],
  ['nested brackets', `\${${'['.repeat(500_000)}}`, '100 levels'],
  ['nested directives', '%{ if true }'.repeat(5000), '100 levels'],
  ['a template that calls itself twice', '${templatefile("a.tftpl", {})}'.repeat(2), '32 levels'],
  ['a width', '${format("%99999999999s", "")}', '32 MiB'],
  ['an indent', '${indent(1e12, "a")}', '32 MiB'],
  ['a long text taken apart', '${substr(format("%30000000s", ""), 0, 1)}', '4 MiB'],
  ['a product', '${setproduct(range(1000), range(1000))}', '300,000 elements'],
  ['a long list', `\${[${'1,'.repeat(4_000_000)}]}`, '300,000 terms'],
  ['a long path', `\${${'a.'.repeat(4_000_000)}a}`, '300,000 terms'],
  ['a copy of what is shared', shared('sensitive(BIG)'), '300,000 elements'],
  ['a set of what is shared', shared('toset(BIG)'), '300,000 elements'],
  ['a number', '${1e999999999}', '1000 digits'],
  ['a repeated group', `\${replace(format("%1000000s", ""), "/.+/", "${'$0'.repeat(1000)}")}`, '32 MiB'],
  ['YAML aliases', YAML, '1,000,000 elements', `- &a0 x\n${lines(40, (n) => `- &a${n + 1} [*a${n}, *a${n}]`)}`],
  [
    'YAML merges',
    YAML,
    '300,000 elements',
    `a: &a\n${lines(5000, (n) => ` k${n}: 1`)}\nb:\n${' <<: *a\n'.repeat(5000)}`,
  ],
  ['nested YAML', YAML, '64 levels', '['.repeat(2_000_000)],
  ['long YAML', YAML, '200,000 tokens', '- 1\n'.repeat(1_000_000)],
  ['nested JSON', JSON_FILE, '100 levels', '['.repeat(2_000_000)],
  ['long JSON', JSON_FILE, '300,000 elements', `[${'1,'.repeat(5_000_000)}1]`],
  ['gzip in a function', '${base64gunzip(filebase64("data"))}', '32 MiB', GZIP_BOMB],
  ['gzip as the user-data', GZIP_BOMB, '32 MiB'],
] as const)('%s is refused, with the limit and the file', async ([, template, limit, data = '']) => {
  const { exitCode, stderr } = await cappedBootcheck(['render', 'a.tftpl'], { 'a.tftpl': template, data });
  expect(stderr).toMatch(new RegExp(`render-limit +(a.tftpl|data)[^]*limit (of|is) ${limit}`));
  expect(exitCode).toBe(1);
});

test('a pattern that backtracks for ever elsewhere gives its result', async () => {
  const template = `\${length(regexall("^(a+)+$", "${'a'.repeat(50_000)}!"))} matches`;
  expect(await cappedBootcheck(['render', 'a.tftpl'], { 'a.tftpl': template })).toMatchObject({ stdout: '0 matches' });
});

test.for([
  [
    'a chain of deep locals',
    '400 expressions',
    lines(90, (n) => `a${n} = ${'upper("x${'.repeat(20)}local.a${n + 1}${'}")'.repeat(20)}`),
  ],
  ['locals that double', '1,000,000 elements', lines(90, (n) => `a${n} = [local.a${n + 1}, local.a${n + 1}]`)],
])('%s is refused', async ([, limit, locals]) => {
  const main = `locals {\n${locals}\na90 = 1\n}\nresource "aws_instance" "a" { user_data = local.a0 }`;
  const { exitCode, stderr } = await cappedBootcheck(['render', '.'], { 'main.tf': main });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`limit of ${limit}`)]);
});

test.for([
  [1000, []],
  [1001, ['render-limit']],
])('a template that lacks %d variables', async ([count, rules]) => {
  const template = `#!/bin/sh\n${lines(count, (n) => `echo "\${value_${n}}"`)}\n`;
  const { stdout } = await cappedBootcheck(['lint', 'a.tftpl', '--json'], { 'a.tftpl': template });
  expect(JSON.parse(stdout).results[0].findings.map(({ rule }) => rule)).toEqual(rules);
});
