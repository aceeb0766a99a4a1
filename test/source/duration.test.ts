import { expect, test } from 'vitest';
import { parseDuration } from '../../harness/source/duration.js';

test.each([
  ['90s', 90_000],
  ['1m30s', 90_000],
  ['1.5h', 5_400_000],
  ['250ms', 250],
  [45, 45_000],
])('%s is %d ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each(['', '0s', '-1s', 'soon', '5 minutes', '25h', '1..2'])('"%s" is no duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});
