import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scenarioSchema } from '../harness/scenario/schema.js';
import { validateScenario } from '../harness/scenario/validate.js';
import { bootcheck, ROOT } from './support/cli.js';

const filesIn = (folder: string, ending: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const PAGES = ['README.md', ...filesIn('docs', '.md')];
const blocks = (language: string) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => ({ page, text })),
  );

const scenarios = blocks('yaml').filter(
  ({ text }) => !text.startsWith('#') && Object.keys(parse(text)).some((key) => key in scenarioSchema.shape),
);

test.each(scenarios)('a scenario in $page is valid', ({ text }) => {
  expect(() => validateScenario(parse(text), () => undefined)).not.toThrow();
});

test('every command in the manual has the flags that it is shown with', async () => {
  const shown = blocks('sh').flatMap(({ text }) => [
    ...text.matchAll(/^(?:npx )?bootcheck ((?:sandbox )?\w+)([^#|\n]*)/gm),
  ]);
  expect(shown.length).toBeGreaterThan(10);
  for (const command of new Set(shown.map(([, name]) => name))) {
    const { stdout } = await bootcheck([...command.split(' '), '--help']);
    expect(stdout).toContain(`Usage: bootcheck ${command}`);
    const flags = shown
      .filter(([, name]) => name === command)
      .flatMap(([, , rest]) => rest.match(/--[a-z][a-z\d-]*/g) ?? []);
    expect(flags.filter((flag) => !stdout.includes(flag))).toEqual([]);
  }
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const anchors = (path: string) =>
    (read(path).match(/^#+ .*/gm) ?? []).map((title) =>
      title
        .toLowerCase()
        .replace(/^#+ |[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('every rule has an entry, and every entry a rule', () => {
  const source = filesIn('harness', '.ts').map(read).join('\n');
  const documented = filesIn('docs/rules', '.md').flatMap((page) =>
    [...read(page).matchAll(/^\| `([a-z\d-]+)` \|/gm)].map(([, rule]) => rule),
  );
  const used = [
    ...source.matchAll(/(?:rule: |Finding\(\s*|\b(?:error|warning|add|unusable)\(\s*)'([a-z\d]+(?:-[a-z\d]+)+)'/g),
  ].map(([, rule]) => rule);
  expect(used.length).toBeGreaterThan(50);
  expect([...new Set(used)].filter((rule) => !documented.includes(rule))).toEqual([]);
  expect(documented.filter((rule) => !source.includes(`'${rule}'`))).toEqual([]);
});
