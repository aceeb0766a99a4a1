import { expect, test } from 'vitest';
import { lintUserData } from '../../harness/lint/lint.js';
import { parseSchema } from '../../harness/lint/schema-document.js';
import { modelOf } from '../userdata/payload.js';
import { brief } from './linting.js';

const closed = (properties: object, required: string[] = []) => ({
  type: 'object',
  additionalProperties: false,
  properties,
  required,
});
// Shaped like the schema of an older release.
const schema = parseSchema(
  JSON.stringify(
    closed({
      runcmd: {},
      locale: { type: 'string' },
      packages: { items: { type: ['string', 'array'] } },
      ansible: closed({ pull: closed({ url: {}, playbook_name: {} }, ['playbook_name']) }),
      write_files: { items: closed({ path: {} }) },
    }),
  ),
);
const lint = async (body: string) =>
  brief(await lintUserData(await modelOf(`#cloud-config\n${body}\n`), { cloud: { name: 'nocloud' }, schema }));

test.each([
  'ansible: {pull: [{url: a, playbook_name: b}]}',
  'ansible: {pull: {url: a, playbook_names: [b]}}',
  'rpi: {interfaces: {spi: true}}',
  'locale: false',
  'packages: [{snap: [a]}]',
  'write_files: [{path: /a, source: {uri: b}}]',
])('what a later cloud-init accepts is a warning: %s', async (body) => {
  expect(await lint(body)).toEqual(['2 warning needs-newer-cloud-init']);
});

test.each([
  ['ansible: {pull: a}', 'schema'],
  ['ansible: {pull: {url: a}}', 'schema'],
  ['packages: [{nginx: latest}]', 'schema'],
  ['source: a', 'unknown-key'],
])('what none accepts is an error: %s', async (body, rule) => {
  expect(await lint(body)).toEqual([`2 error ${rule}`]);
});
