import { expect, test } from 'vitest';
import { printable } from '../../harness/source/printable.js';

test.each([
  ['control characters', '\x1b[2J a\x07\rb\r\n\tc\u202e\x00\x9b', ' a\\x07\\x0db\n\tc\\u202e\\x00\\x9b'],
  ['colours', '\x1b[1;31ma\x1b(B\x1b[m\x1b[38:5:196mb', 'ab'],
  ["apt's progress bar", '\x1b7\x1b[0;23r\x1b8\x1b[1A50%\x1b[?25h', '50%'],
  ['a title and a link', '\x1b]0;my title\x07\x1b]8;;file:///a\x1b\\b\x1b]8;;\x1b\\', 'b'],
  ['a sequence that never ends', '\x1b]0;a\nb\x07', '\\x1b]0;a\nb\\x07'],
  ['a sequence inside another', '\x1b\x1b[m[2J', '\\x1b[2J'],
])('%s cannot drive a terminal', (_, text, shown) => {
  expect(printable(text)).toBe(shown);
});

test('a whole log of unfinished sequences does not stall it', () => {
  const rest = ';#'.repeat(2 << 20);
  expect(printable(`\x1b[${rest}`) === `\\x1b[${rest}`).toBe(true);
  expect(printable(`\x1b]${rest}`) === `\\x1b]${rest}`).toBe(true);
});
