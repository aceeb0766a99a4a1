import { expect, test } from 'vitest';
import { MappedText } from '../../harness/source/mapped-text.js';

const text = MappedText.concat([
  MappedText.verbatim('a\nb\n', 'one', 5),
  MappedText.computed('', { file: 'none' }),
  MappedText.computed('c\nd\n', { file: 'two', line: 9 }),
]);

test('verbatim lines advance, and computed lines stay', () => {
  expect([1, 2, 3, 4].map((line) => text.locateLine(line)?.line)).toEqual([5, 6, 9, 9]);
});

test('a slice keeps the source of each character', () => {
  for (let start = 0; start < text.text.length; start++)
    for (let offset = start; offset < text.text.length; offset++)
      expect(text.slice(start).locate(offset - start)).toEqual(text.locate(offset));
});
