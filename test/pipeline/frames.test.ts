import { join } from 'node:path';
import { expect, test } from 'vitest';
import { frameReader } from '../../harness/pipeline/frames.js';
import { folderWith } from '../support/files.js';

test.each(['\n', '\r\n', '\r'])('a frame shows the line of a file whose lines end in %j', (end) => {
  const file = join(folderWith({ 'c.yaml': ['one', 'two', 'three', ''].join(end) }), 'c.yaml');
  expect(frameReader(String)({ file, line: 3 })).toBe('  2 | two\n> 3 | three');
});
