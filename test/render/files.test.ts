import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { UsageError } from '../../harness/source/errors.js';
import { render, renderTemplate } from './rendering.js';

test('a plain file and a gzip file keep their bytes', async () => {
  for (const bytes of [Buffer.from('\ufeff${HOME}\r\n'), gzipSync('\ufeff${HOME}\r\n')]) {
    const { payload, text } = await render({ a: bytes }, { user_data: 'a' });
    expect([payload?.bytes, text]).toEqual([bytes, '\ufeff${HOME}\r\n']);
  }
});

test('variables come in order of precedence, from files with a BOM and CRLF too', async () => {
  const { text } = await render(
    {
      t: '${a} ${b} ${c} ${d} ${e[1]}',
      'x.tfvars': '\ufeffb = "file"\r\nc = "file"\r\n',
      'y.tfvars.json': '{"d": "json"}',
    },
    { user_data: 't', var_files: ['x.tfvars', 'y.tfvars.json'], vars: { c: 'vars', d: 'vars' } },
    {
      env: { TF_VAR_a: 'env', TF_VAR_b: 'env' },
      overrides: {
        variables: [
          { name: 'd', value: 'flag' },
          { name: 'e', value: '["x", "y"]' },
        ],
      },
    },
  );
  expect(text).toBe('env file vars flag y');
});

test('every escape and missing variable is reported at once, with its remedy', async () => {
  const { faults, findings } = await renderTemplate('${HOME}\n${#a[@]}\n%{http_code}\n${nmae}\n${X:-y}\n', {
    name: 'a',
  });
  expect(faults).toEqual([
    'missing-variable a.tftpl:1',
    'template-escape a.tftpl:2',
    'template-escape a.tftpl:3',
    'missing-variable a.tftpl:4',
    'template-escape a.tftpl:5',
  ]);
  ['$${HOME}', '$${#a[@]}', '%%{http_code}', '"name"', '$${X:-y}'].forEach((fix, index) => {
    expect(findings[index]?.fix).toContain(fix);
  });
});

test.each([[['a']], [null]])('%j cannot stand in text', async (value) => {
  expect((await renderTemplate('#cloud-config\npackages: ${value}\n', { value })).faults).toEqual([
    'template-value a.tftpl:2',
  ]);
});

test('an unsupported function is not hidden by try()', async () => {
  expect((await renderTemplate('\n${try(rsadecrypt(1, 2), "")}')).faults).toEqual(['unsupported-function a.tftpl:2']);
});

test.each([
  ['a\n\r${1 + 1}', 'lone-carriage-return'],
  ['a\necho ${1}', 'template-escape'],
])('%j renders with a warning', async (template, rule) => {
  const { faults, payload } = await renderTemplate(template);
  expect(faults).toEqual([`${rule} a.tftpl:2`]);
  expect(payload).toBeDefined();
});

test('UTF-16 is named', async () => {
  const { findings } = await render({ 'a.tpl': Buffer.from('\ufeffa', 'utf16le') }, { user_data: 'a.tpl' });
  expect(findings[0]?.message).toContain('UTF-16');
});

test('text maps through loops, indent(), file() and nested templates', async () => {
  const { sourceOf, payload, text } = await render(
    {
      'a.tftpl':
        '%{ for x in [1, 2] ~}\nround ${x}\n%{ endfor ~}\n${indent(2, file("b"))}\n${value}\n${templatefile("c", {})}\nlast',
      b: 'b1\nb2',
      c: 'c1\nc2',
    },
    { user_data: 'a.tftpl', vars: { value: 'v1\nv2' } },
  );
  expect(['round 2', '  b2', 'v2', 'c2', 'last'].map(sourceOf)).toEqual([
    'a.tftpl:2',
    'b:2',
    'a.tftpl:5',
    'c:2',
    'a.tftpl:7',
  ]);
  expect(payload?.text.spanAt(0)?.template).toBe(true);
  expect(payload?.text.spanAt(text?.indexOf('b2') ?? 0)?.via?.line).toBe(4);
});

test('parts are gzipped MIME, and map to their files', async () => {
  const parts = [{ content: 'baz' }, { file: 'b.tpl', filename: 'b.sh', vars: { x: 1 } }];
  const { payload, text, sourceOf } = await render({ 'b.tpl': '#!/bin/sh\necho ${x}' }, { parts });
  expect(gunzipSync(payload?.bytes ?? '').toString()).toBe(text);
  expect(sourceOf('echo 1')).toBe('b.tpl:2');
});

test('secrets and what is derived from them are listed', async () => {
  const keys = { user_data: 'a.tftpl', vars: { x: 'hunter22' }, sensitive_vars: ['x'] };
  const { secrets } = await render(
    { 'a.tftpl': '${upper(x)} ${base64encode("u:${x}")} ${yamlencode({ a = x })}' },
    keys,
  );
  expect(secrets).toEqual(['hunter22', 'HUNTER22', 'dTpodW50ZXIyMg==']);
});

test('a variable that is named like a secret is one, but not to issensitive()', async () => {
  const keys = {
    user_data: 'a.tftpl',
    vars: { db_password: 'hunter22', api_token: '__TOKEN__', region: 'westeurope' },
  };
  const template =
    '${issensitive(db_password)} ${issensitive(upper(db_password))} ${substr(md5("u:${db_password}"), 0, 0)}';
  const { payload, secrets } = await render({ 'a.tftpl': template }, keys);
  expect(payload?.text.text).toBe('false false ');
  expect(secrets.filter(Boolean)).toEqual([
    'hunter22',
    'HUNTER22',
    createHash('md5').update('u:hunter22').digest('hex'),
  ]);
});

test.each([
  {},
  { user_data: 'absent' },
  { user_data: 'a', parts: [{ file: 'a' }] },
  { parts: [{}] },
  { parts: [{ file: 'a' }], base64_encode: false },
  { user_data: 'a', sensitive_vars: ['x'] },
  { terraform: {} },
])('%j is a wrong call', async (keys) => {
  await expect(render({ a: '' }, keys)).rejects.toThrow(UsageError);
});

test("a list as formatlist's format is a finding", async () => {
  const { findings } = await renderTemplate('${jsonencode(formatlist([], null))}');
  expect(findings).toMatchObject([{ severity: 'error', line: 1 }]);
});

test.each([
  ['1 / 0', 'unknown-value'],
  ['try(1 / 0, 2)', 'unknown-value'],
  ['0 / 0', 'invalid-value'],
])('%s is invalid only if Terraform refuses it', async (value, rule) => {
  const { faults } = await render({ 'a.tftpl': `#!\${${value}}` }, { user_data: 'a.tftpl', vars: {} });
  expect(faults).toEqual([`${rule} a.tftpl:1`]);
});
