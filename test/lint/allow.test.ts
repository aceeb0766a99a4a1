import { expect, test } from 'vitest';
import { withoutAllowed } from '../../harness/lint/allow.js';
import { payloadOf } from '../userdata/payload.js';
import { lintText } from './linting.js';

async function linesLeft(body: string, allow: string[] = []) {
  const text = `#!/bin/sh\n${body}\n`;
  return withoutAllowed(await lintText(text), allow, payloadOf(text)).map(({ line }) => line);
}

test('a comment covers its own line, or the next one when it stands alone', async () => {
  expect(await linesLeft('source /a # bootcheck: allow bash-syntax\nsource /b')).toEqual([3]);
  expect(await linesLeft('# bootcheck: allow other, bash-syntax\n# why\nsource /a\nsource /b')).toEqual([5]);
  expect(await linesLeft('source /a # bootcheck: allow other')).toEqual([2]);
});

test('allow-file and the list cover every line', async () => {
  expect(await linesLeft('source /a\n# bootcheck: allow-file bash-syntax\ntrue\nsource /b')).toEqual([]);
  expect(await linesLeft('source /a\napt install b', ['bash-syntax'])).toEqual([3]);
});
