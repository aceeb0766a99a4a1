import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const HARNESS = join(import.meta.dirname, '../../harness');

/** The product's code, for the pages that are written from its comments. */
export function readSources(): { path: string; text: string }[] {
  return readdirSync(HARNESS, { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.(ts|py)$/.test(path))
    .sort()
    .map((path) => ({ path, text: readFileSync(join(HARNESS, path), 'utf8') }));
}
