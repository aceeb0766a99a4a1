import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RULES } from '../../harness/rules/catalogue.js';
import { ENTRIES } from '../../harness/rules/manual/pages.js';
import { referencePages } from '../../scripts/docs/pages.js';
import { ROOT } from '../support/cli.js';
import { filesIn } from '../support/manual.js';

const pages = referencePages();

test.each(Object.keys(pages))('%s is what `make docs` writes', async (path) => {
  await expect(pages[path]).toMatchFileSnapshot(join(ROOT, path));
});

test('the generated folders hold no other page', () => {
  const saved = ['docs/reference', 'docs/rules'].flatMap((folder) => filesIn(folder, '.md'));
  expect(saved.filter((path) => !(path in pages))).toEqual([]);
});

test('every rule has one entry', () => {
  expect(ENTRIES.map(([id]) => id).sort()).toEqual(Object.keys(RULES).sort());
});

test('every export of the library has an entry', async () => {
  const names = Object.keys(await import('../../harness/index.js'));
  expect(names.filter((name) => !new RegExp(`^\\| \`${name}\\b`, 'm').test(pages['docs/reference/api.md']))).toEqual(
    [],
  );
});
