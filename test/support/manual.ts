import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './cli.js';

export const filesIn = (folder: string, ending: string) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

export const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

export const PAGES = ['README.md', ...filesIn('docs', '.md')];

const BLOCK = /^(?:<!-- from: (\S+) -->\n)?```(\w*)\n(.*?)^```/gms;

/** The manual's fenced examples in one language. A comment above one may say what it is `from`. */
export const blocks = (language: string) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(BLOCK)]
      .filter(([, , name]) => name === language)
      .map(([, from, , text]) => ({ page, from, text })),
  );

/** What the manual has between backticks. */
export const spans = () =>
  PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(BLOCK, '')
        .matchAll(/`([^`\n]+)`/g),
    ].map(([, text]) => ({ page, text })),
  );
