import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadTargets } from '../../harness/scenario/targets.js';
import { folderWith } from '../support/files.js';

const SCENARIO =
  'user_data: café.yaml\nvars:\n  motd: |\n    one\n    two\nchecks:\n  - file: /etc/motd\n    mode: "0644"\n';

async function load(content: string | Uint8Array, name = 'scenario.yaml') {
  const [scenario] = await loadTargets([join(folderWith({ [name]: content }), name)]);
  return scenario;
}

test.each(
  Object.entries({
    CRLF: SCENARIO.replaceAll('\n', '\r\n'),
    'a byte order mark': `\ufeff${SCENARIO}`,
    'no last line end': SCENARIO.trimEnd(),
  }),
)('a scenario saved with %s reads the same', async (_, text) => {
  const { settings, locate } = await load(text);
  expect(settings).toMatchObject({ user_data: 'café.yaml', vars: { motd: 'one\ntwo\n' }, checks: [{ mode: '0644' }] });
  expect(locate(['checks', 0, 'mode'])?.line).toBe(8);
});

test.each([
  ['UTF-8', Buffer.from(`\ufeff${SCENARIO}`, 'utf16le')],
  ['UTF-8', Buffer.from(SCENARIO, 'latin1')],
  ['carriage return', SCENARIO.replaceAll('\n', '\r')],
  ['no-break spaces', SCENARIO.replace('user_data: ', 'user_data:\u00a0')],
  ['no-break spaces', 'user_data: a\nvars:\n\u00a0\u00a0name: b\n'],
  ['```', `\`\`\`yaml\n${SCENARIO}\`\`\`\n`],
])('the fix names the cause: %s', async (cause, content) => {
  await expect(load(content)).rejects.toMatchObject({ name: 'UsageError', fix: expect.stringContaining(cause) });
});

test('checks can share keys through an anchor', async () => {
  const { settings } = await load('user_data: a\nchecks:\n- &app {file: /a, owner: app}\n- {<<: *app, file: /b}\n');
  expect(settings.checks[1]).toEqual({ file: '/b', owner: 'app' });
});

test('a repeated key is named, at its second line', async () => {
  await expect(load('vars:\n  a: 1\n  b: 2\n  a: 3\n')).rejects.toMatchObject({
    message: expect.stringContaining('"a" is set twice'),
    location: { line: 4 },
  });
});

test.each([
  ['main.tf', 'is Terraform code'],
  ['dev.tfvars', 'holds variables'],
])('%s is not taken for user-data', async (name, message) => {
  await expect(load('', name)).rejects.toThrow(message);
});
