import { expect, test } from 'vitest';
import { textCleaner } from '../../harness/pipeline/result.js';
import { Masker } from '../../harness/source/masker.js';
import { printable } from '../../harness/source/printable.js';

test.each([
  ['as it is', 'p4ss/w(rd', 'x p4ss/w(rd y', 'x *** y'],
  ['in base64', 'hunter22', `a ${btoa('hunter22')}`, 'a ***='],
  ['in a URL', 'a b&c=d', 'https://x/?p=a%20b%26c%3Dd', 'https://x/?p=***'],
  ['in JSON', 'say "hi"', '{"v":"say \\"hi\\""}', '{"v":"***"}'],
  ['under set -x', "it's-secret", "+ P='it'\\''s-secret'", "+ P='***'"],
  ['line by line', 'line-one\nline-two\n', '  line-one\n  line-two', '  ***\n  ***'],
])('masks a secret %s', (_, secret, text, masked) => {
  expect(new Masker([secret]).mask(text)).toBe(masked);
});

test('masks the longer of two secrets whole', () => {
  expect(new Masker(['abcd', 'abcdefgh']).mask('abcdefgh')).toBe('***');
});

test('leaves very short values, which would blot out ordinary text', () => {
  expect(new Masker(['1', '']).mask('exit 1')).toBe('exit 1');
});

test('masks a secret that an escape sequence had split', () => {
  expect(textCleaner(['hunter22'])('hunt\x1b[0mer22')).toBe('***');
});

test('printable text cannot drive a terminal', () => {
  expect(printable('\x1b[2J a\x07\rb\r\n\tc\u202e\x00')).toBe(' a\\x07\\x0db\n\tc\\u202e\\x00');
});
