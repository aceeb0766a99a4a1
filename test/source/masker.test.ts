import { createHash, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { textCleaner } from '../../harness/results/safe-text.js';
import { Masker } from '../../harness/source/masking/masker.js';

test.each([
  ['as it is', 'p4ss/w(rd', 'x p4ss/w(rd y', 'x *** y'],
  ['in base64', 'hunter22', `a ${btoa('hunter22')}`, 'a ***='],
  ['in base64 after a name', 'correct-horse', btoa('root:correct-horse'), 'cm9vdDpj***'],
  ['in wrapped base64', 'abcdefghij'.repeat(9), btoa('abcdefghij'.repeat(9)).replace(/.{76}/, '$&\n'), '***\n***'],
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

test('masks two secrets that overlap', () => {
  expect(new Masker(['abcdefgh', 'efgh1234']).mask('a abcdefgh1234 z')).toBe('a *** z');
});

test('masks a secret as long as a bundle of certificates', () => {
  const secret = randomBytes(100_000).toString('hex');
  expect(new Masker([secret]).mask(`a ${secret} z`)).toBe('a *** z');
});

test.each([
  ['x9Q', 'echo root:x9Q | chpasswd; mysql -px9Q', 'echo root:*** | chpasswd; mysql -p***'],
  ['a!b', 'login a\\!b.', 'login ***.'],
  ['443', 'the PIN is 443', 'the PIN is ***'],
  ['7', 'DB_PASSWORD=7 x --token "7" db://app:7@host', 'DB_PASSWORD=*** x --token "***" db://app:***@host'],
  ['ab', '{"password": "ab"}', '{"password": "***"}'],
])('masks the short secret %s in %s', (secret, text, masked) => {
  expect(new Masker([secret]).mask(text)).toBe(masked);
});

test.each([
  ['1', 'exit 1, status=1, password=12'],
  ['', 'password= x'],
  ['dev', '/dev/null python3-dev device udev dev.example'],
  ['443', '12:00:01,443 - 14430 10.0.443.1'],
])('the short secret "%s" leaves "%s" readable', (secret, text) => {
  expect(new Masker([secret]).mask(text)).toBe(text);
});

const digest = (algorithm: string, text: string, encoding: 'hex' | 'base64' = 'hex') =>
  createHash(algorithm).update(text).digest(encoding);

test.each([
  ['by sha256sum', `${digest('sha256', 'hunter22\n')}  -`, '***  -'],
  ['by md5, in capitals', `0x${digest('md5', 'hunter22').toUpperCase()}`, '0x***'],
  ['and cut', digest('sha512', 'hunter22').slice(0, 16), '***'],
  ['in base64', `sha1 ${digest('sha1', 'hunter22', 'base64')}`, 'sha1 ***='],
  ['with a salt', `usermod -p '$6$Zm9v$${'Kq8/vXw3.'.repeat(9)}' app`, "usermod -p '$6$***' app"],
  ['by yescrypt', `app:$y$j9T$Zm9v$${'Kq8vXw3'.repeat(6)} x`, 'app:$y$*** x'],
  ['or compressed', `a ${gzipSync('password=hunter22').toString('base64').replaceAll('=', '')} z`, 'a *** z'],
])('masks a secret that was hashed %s', (_, text, masked) => {
  const masker = new Masker(['hunter22']);
  expect([masker.mask(text), masker.linesWithSecret(text)]).toEqual([masked, []]);
});

test('leaves the digests of other things, and variables that begin like a hash', () => {
  const text = `${digest('sha256', 'app.tgz')} $1$SOME_LONG_NAME_OF_A_VARIABLE {UUID}/a/long/path/below/it/somewhere`;
  expect(new Masker(['hunter22']).mask(text)).toBe(text);
});

test('masks a secret that an escape sequence had split', () => {
  expect(textCleaner(new Masker(['hunter22']))('hunt\x1b[0mer22')).toBe('***');
});

test.each([
  ['as jq writes it in a URL', 'Zq7k!Wm(4)Xr$9', 'p=Zq7k%21Wm%284%29Xr%249', 'p=***'],
  ['as printf %q writes it', 'Horse7 Battery8', 'Horse7\\ Battery8 x', '*** x'],
  ["in bash's octal", 'Zürich-Kq8', "$'Z\\303\\274rich-Kq8'", "$'***'"],
  ['as systemd shows a long command', 'Horse7 Battery8 Staple9', '--password "Horse7 Bat…', '--password "***…'],
  ['cut after its first word', 'Zq7k!Wm(4)Xr$9', 'x --password Zq7k\nnext', 'x --password ***\nnext'],
  ['of signs alone', '!$&*()', 'a \\!\\$\\&\\*\\(\\) z', 'a *** z'],
  ['in another script', 'пароль', '"\\u043f\\u0430\\u0440\\u043e\\u043b\\u044c"', '"***"'],
  ['in capitals', 'correct-horse', 'CORRECT_HORSE', '***'],
  ['in SQL', "'a'b'", "x ''a''b'' y", 'x *** y'],
])('masks a secret %s', (_, secret, text, masked) => {
  expect(new Masker([secret]).mask(text)).toBe(masked);
});

test.each([
  ['Password123!', 'PasswordAuthentication no, says set-passwords'],
  ['test', 'update status'],
  ['root1234', "changed by 'root'"],
  ['cloud-secret-2026', 'seed/nocloud'],
  ['postgresql://app:Kq8vXw3@10.0.1.4/production', 'postgresql.service on 10.0.1.4 is in production now'],
])('%s leaves "%s" readable', (secret, text) => {
  expect(new Masker([secret]).mask(text)).toBe(text);
});
