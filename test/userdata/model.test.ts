import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { locateSavedLine } from '../../harness/userdata/saved-lines.js';
import { isCompleteShell } from '../../harness/userdata/shell.js';
import { configPart, mime, modelOf } from './payload.js';

test('writes runcmd as cloud-init does, and knows the source of each line', async () => {
  const userData = await modelOf(
    '#cloud-config\nruncmd:\n  - [echo, "it\'s", 5]\n  -\n  - |\n    one\n\n    two\n  - "three\\nfour\n    five"\n',
  );
  const [{ text, entries }] = userData.scripts;
  expect(text.text).toBe("#!/bin/sh\n'echo' 'it'\\''s' '5'\none\n\ntwo\n\nthree\nfour five\n");
  expect(entries.map(({ index, start, end }) => [index, text.text.slice(start, end).length])).toEqual([
    [0, 21],
    [2, 10],
    [3, 16],
  ]);
  expect([2, 3, 5, 7, 8].map((line) => locateSavedLine(userData, 'runcmd', line)?.line)).toEqual([3, 6, 8, 9, 9]);
  expect(text.locate(text.text.indexOf('five'))?.line).toBe(10);
});

test('locates a path of the merged config in the part that gave it', async () => {
  const append = 'X-Merge-Type: list(append)+dict(recurse_array)+str()\n';
  const { config } = await modelOf(mime(configPart('packages:\n  - a'), configPart('packages:\n  - b', append)));
  expect(config.value).toEqual({ packages: ['a', 'b'] });
  expect([0, 1].map((index) => config.locate(['packages', index])?.line)).toEqual([8, 14]);
  expect(config.locate(['runcmd'])).toBeUndefined();
});

test('names script parts and puts them in the order in which they run', async () => {
  const named = (name: string) => `Content-Disposition: attachment; filename="${name}"\n\n#!/bin/sh`;
  const { scripts } = await modelOf(
    mime(named('set up/a.sh'), configPart('runcmd: [a]'), '\n#!/bin/sh', named('10.sh')),
  );
  expect(scripts.map(({ name }) => name)).toEqual(['10.sh', 'part-003', 'runcmd', 'setup_a.sh']);
});

test("follows the guest's lines through jinja's loops and branches", async () => {
  const userData = await modelOf(
    '## template: jinja\n#cloud-config\nhostname: {{ v1.region }}\nruncmd:\n{% for n in [1, 2] %}\n  - echo {{ n }}\n{% endfor %}\n{% if v1.region %}\n  - yes please\n{% else %}\n  - no thanks\n{% endif %}\n  - last\n',
  );
  expect(userData.config.value.hostname).toBe('{{ v1.region }}');
  expect([['hostname'], ['runcmd', 1]].map(userData.config.hasJinja)).toEqual([true, false]);
  const saved = '#!/bin/sh\necho 1\necho 2\nno thanks\nlast\n';
  expect([2, 3, 4, 5].map((line) => locateSavedLine(userData, 'runcmd', line, saved)?.line)).toEqual([6, 6, 11, 13]);
});

test('tells whole commands from pieces', () => {
  expect(['a', 'a &', 'cat <<E\nb\nE', '# c'].map(isCompleteShell)).toEqual(Array(4).fill(true));
  expect(['if a; then', 'a &&', 'a \\', 'cat <<E', 'fi', '"a'].map(isCompleteShell)).toEqual(Array(6).fill(false));
});

describe('limits', () => {
  const bomb = gzipSync(Buffer.alloc(64 << 20)).toString('base64');
  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

  test.each([
    ['size', `#!/bin/sh\n${'#'.repeat(5 << 20)}`, /more than 4 MiB/],
    ['a gzip part', mime(`Content-Type: application/gzip\nContent-Transfer-Encoding: base64\n\n${bomb}`), /4 MiB/],
    ['a gzip file', `#cloud-config\nwrite_files: [{path: /a, encoding: gz+b64, content: ${bomb}}]`, /4 MiB/],
    ['parts', mime(...Array(300).fill('\n#!/bin/sh')), /more than 256 parts/],
    ['aliases', `#cloud-config\na0: &a0 x\n${laughs}`, /aliases expanded/],
    ['brackets', `#cloud-config\na: ${'['.repeat(100_000)}`, /deeper than 64/],
    ['dashes', `#cloud-config\na:\n${'- '.repeat(20_000)}b`, /deeper than 64/],
    ['tokens', `#cloud-config\na: [${'b,'.repeat(500_000)}]`, /tokens/],
  ])('refuses %s', async (_, text, reason) => {
    expect((await modelOf(text)).refusal?.message).toMatch(reason);
  });
});
