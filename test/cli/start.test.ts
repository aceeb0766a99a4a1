import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';

test('compiled code is saved once, and again if it is damaged', async () => {
  const copy = folderWith();
  const bundle = readdirSync(join(ROOT, 'dist/chunks')).find((name) => /^main-\w+\.js$/.test(name));
  for (const file of ['package.json', 'dist/bootcheck.js', `dist/chunks/${bundle}`])
    cpSync(join(ROOT, file), join(copy, file));
  const start = async () => {
    const { stdout } = await execaNode(join(copy, 'dist/bootcheck.js'), ['--version'], { nodeOptions: [] });
    expect(stdout).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version);
    const caches = readdirSync(join(copy, 'dist/chunks')).filter((name) => name !== bundle);
    expect(caches).toEqual([expect.stringMatching(/\.cache$/)]);
    const path = join(copy, 'dist/chunks', caches[0]);
    const { ino, size } = statSync(path);
    return { path, ino, size };
  };

  const first = await start();
  expect(await start()).toEqual(first);
  writeFileSync(first.path, 'damaged');
  expect((await start()).size).toBeGreaterThan(1000);
});
