import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FUNCTIONS } from '../../harness/terraform/functions/index.js';
import { render } from '../render/rendering.js';
import { folderWith } from '../support/files.js';
import {
  ANSWERS,
  DATA_FILES,
  expressions,
  inflated,
  JSON_MESSAGES,
  JSON_MODULE,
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
  const main = `data "cloudinit_config" "c" {\n${body}}\nresource "aws_instance" "a" { user_data = data.cloudinit_config.c.rendered }`;
  const { payload } = await render({ 'main.tf': main }, { terraform: {} });
  expect(inflated(payload?.bytes ?? Buffer.of())).toBe(answers[keyOf(body)]);
});

test.each(JSON_MESSAGES)("the message %s of a .tf.json file is OpenTofu's", async (name) => {
  const { text } = await render(JSON_MODULE, { terraform: { resource: `data.cloudinit_config.${name}` } });
  expect(text).toBe(answers[name] ?? 'not recorded');
});

test('every function with a repeatable result has a case', () => {
  const untested = [...FUNCTIONS.keys()].filter(
    (name) => !expressions.some((one) => new RegExp(`\\b${name}\\(`).test(one)),
  );
  expect(untested).toEqual(['bcrypt', 'plantimestamp', 'timestamp', 'uuid']);
});
