import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { configPart, mime, modelOf } from './payload.js';

const SCALARS = [
  'a',
  'a b',
  'yes',
  'No',
  'y',
  '0644',
  '644',
  '0o644',
  '08',
  '0x1f',
  '1_000',
  '22:22',
  '8080:80',
  '1.10',
  '1e3',
  '.5',
  '~',
  '""',
  "'it''s'",
  '"a\\tb"',
  '"a\\qb"',
  '"a\nb"',
  "'a\n\nb'",
  'a: b',
  'a:b',
  'a #b',
  'a#b',
  '"a"#b',
  'a\tb',
  '\ta',
  '=',
  '*a',
  '!a b',
  '!!str 1',
  '@a',
  '%a',
  '`a`',
  'a?b',
  '? a',
  '-a',
  '- a',
  '[a, b]',
  '[a,\nb]',
  '[\n  a\n]',
  '[a?b]',
  '[a: b]',
  '[a:b]',
  '{a: b}',
  '{a:b}',
  '{{ a }}',
  '[a] b',
  '"a" b',
  '|\n      a\n\n      \tb',
  '>-\n      a\n      b',
  '|+\n      a\n',
  '|\na',
  'a\n      b',
  '\xa0',
  'a\n\xa0',
  'é',
  '2024-13-01',
  '&n a',
];
const RULES = [
  '',
  'list(append)+dict(recurse_array)+str()',
  'list(prepend)+dict(no_replace,recurse_list)+str()',
  'list(append)+dict()+str()',
  'dict(replace,recurse_array)+list(append)',
  'dict(recurse_array)+list()',
  'list(append)',
  'dict(recurse_str)+str(append)',
  'dict(allow_delete)',
  'dict',
];
const BODIES = [
  'l: [a, b]\ns: a\nm: {a: [a], b: a}',
  'l: [c]\ns: b\nm: {a: [b], c: b}',
  'l: [d, e, f]\ns: null\nruncmd: [[a, "b\'", 1, yes], null, c]',
  '[a]',
  '',
];

/** Payloads that exercise type detection, MIME, merging and YAML. */
export function samplePayloads(count: number, seed: number): Buffer[] {
  const scalar = fc.constantFrom(...SCALARS);
  const yaml = fc
    .tuple(
      fc.constantFrom('k: ', 'k:\n  - ', 'k:\n  j: ', 'k:\n- '),
      scalar,
      fc.constantFrom('', '\n', '\nz: 1\n', '\r\nz: 1\r\n'),
    )
    .map((pieces) => `#cloud-config\n${pieces.join('')}`);
  const script = fc.tuple(
    fc.constantFrom('', 'Content-Type: text/x-shellscript\n', 'Content-Type: text/plain\n'),
    fc.constantFrom('', 'Content-Disposition: attachment; filename="a b/c.sh"\n'),
    fc.constantFrom('\n#!/bin/sh\na\n', '\n#!/bin/sh\r\na\r\n', '\n  #!/bin/sh', '#!/bin/sh\nb', '\necho'),
  );
  const config = fc
    .tuple(fc.constantFrom(...BODIES), fc.constantFrom(...RULES))
    .map(([body, rule]) => configPart(body, rule && `X-Merge-Type: ${rule}\n`));
  const parts = fc
    .array(
      fc.oneof(
        config,
        config,
        script.map((pieces) => pieces.join('')),
      ),
      { minLength: 1, maxLength: 4 },
    )
    .map((list) => mime(...list));
  const fixed = [
    ...['', '\n ', '# a\n', '\ufeff', '---\n'].map((start) => `${start}#Cloud-Config\na: b\n`),
    '#cloud-config-archive\n- "a: b"\n- {content: "#!/bin/sh", filename: x}\n- {type: text/cloud-config, content: "c: d"}\n',
    mime(configPart('l: [a]'), '\n#cloud-config-jsonp\n[{"op": "add", "path": "/l/-", "value": "b"}]'),
    mime(
      `Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n${gzipSync('#cloud-config\na: b').toString('base64')}`,
    ),
    mime(configPart('a: b')).replaceAll('\n', '\r\n'),
    mime(configPart('a: b\nc: |\n  d\n  e\n'), '\n#!/bin/sh\na\n').replaceAll('\n', '\r'),
    '#cloud-config\ra: b # c\rd: |\r  e\r  f\rg: "h\r  i"\nj: k\r\r\n',
    mime(configPart('a: b')).replace('--B--\n', ''),
  ];
  return [...fixed, ...fc.sample(fc.oneof(yaml, yaml, parts), { numRuns: count, seed })].map((text) =>
    Buffer.from(text),
  );
}

/** The model's answer, in the shape of fixtures/oracle.py's. */
export async function modelAnswer(payload: Buffer) {
  const { config, scripts } = await modelOf(payload);
  return { config: config.value, scripts: Object.fromEntries(scripts.map(({ name, text }) => [name, text.text])) };
}
