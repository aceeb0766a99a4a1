import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Result } from '../../harness/source/result.js';

export function errorsOf({ findings }: Result) {
  return findings
    .filter(({ severity, stage }) => severity === 'error' && stage === 'boot')
    .map(({ rule, file, line }) => `${rule} ${file?.split('/').at(-1)}:${line}`)
    .sort();
}

export function savedFiles(cwd: string, { artifacts = '' }: Result) {
  const folder = resolve(cwd, artifacts);
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'latin1')]));
}
