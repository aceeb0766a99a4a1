import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { renderUserData } from '../../harness/render/render.js';
import { FUNCTIONS } from '../../harness/terraform/functions/index.js';
import { folderWith } from '../support/files.js';
import {
  ANSWERS,
  DATA_FILES,
  expressions,
  inflated,
  keyOf,
  messages,
  ourAnswer,
  templateFiles,
  templates,
} from './cases.js';

const answers = JSON.parse(readFileSync(ANSWERS, 'utf8'));
const dir = folderWith({ ...DATA_FILES, ...templateFiles(templates) });

test(`${templates.length} templates render as OpenTofu rendered them, or are refused by both`, async () => {
  const differing = [];
  for (const template of templates) {
    const ours = await ourAnswer(dir, template);
    if (ours !== answers[keyOf(template)])
      differing.push(JSON.stringify({ template, ours, theirs: answers[keyOf(template)] }));
  }
  expect(differing).toEqual([]);
});

test.each(messages)("the MIME message is the provider's: %j", async (body) => {
  const baseDir = folderWith({
    'main.tf': `data "cloudinit_config" "c" {\n${body}}\nresource "aws_instance" "a" { user_data = data.cloudinit_config.c.rendered }`,
  });
  const [rendering] = await renderUserData({
    keys: { terraform: {} },
    baseDir,
    locate: () => undefined,
    overrides: {},
    env: {},
  });
  expect(inflated(rendering?.payload?.bytes ?? Buffer.of())).toBe(answers[keyOf(body)]);
});

test('every function with a repeatable result has a case', () => {
  const untested = [...FUNCTIONS.keys()].filter(
    (name) => !expressions.some((one) => new RegExp(`\\b${name}\\(`).test(one)),
  );
  expect(untested).toEqual(['bcrypt', 'plantimestamp', 'timestamp', 'uuid']);
});
