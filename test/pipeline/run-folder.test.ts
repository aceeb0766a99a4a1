import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { createRunFolder } from '../../harness/pipeline/run-folder.js';
import { folderWith } from '../support/files.js';

async function folderOf(scenario: string) {
  const out = folderWith();
  return relative(out, await createRunFolder(out, scenario, {})).split('/')[0];
}

test.each([
  ['web[environment=dev,cloud=ec2]', 'web-environment=dev,cloud=ec2'],
  ['../../etc', 'etc'],
  ['..', 'scenario'],
])('%s is saved in %s', async (scenario, folder) => {
  expect(await folderOf(scenario)).toBe(folder);
});

test.each(['a', '語'])('long names of %s that differ at their ends get a folder each', async (letter) => {
  const start = letter.repeat(200);
  expect(await folderOf(`${start}[n=1]`)).not.toBe(await folderOf(`${start}[n=2]`));
});
