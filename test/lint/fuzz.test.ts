import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { fuzzing } from '../support/fuzz.js';
import { lintText } from './linting.js';

const CORPUS = join(import.meta.dirname, '../fixtures/corpus/fixed');
const SAMPLES = readdirSync(CORPUS).map((name) => readFileSync(join(CORPUS, name), 'utf8'));
const PIECES = [
  ...'\n\t\r\0 \xa0\ufeff"\'`[]{}()<>|&*!%#:-?$\\=',
  '\n  - ',
  ': ',
  '{{',
  '}}',
  '{% if a %}',
  '{% endif %}',
  '${',
  '%{ if a }',
  '${var.a}',
  '$(',
  '<<E',
  '--PART\n',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '__proto__',
  'constructor',
  'merge_how: ',
];
const HEADERS = ['', '## template: jinja\n', '#cloud-config-archive\n', '#cloud-config-jsonp\n', 'MIME-Version: 1.0\n'];

vi.setConfig({ testTimeout: fuzzing(2000).numRuns * 50 });

async function expectFindings(content: string | Buffer) {
  const lines = content.toString().split(/\r\n?|\n/).length;
  for (const { file, line = 1, message, fix } of await lintText(content)) {
    expect([file, message, fix]).toEqual(Array(3).fill(expect.stringMatching(/./)));
    expect(line).toBeGreaterThanOrEqual(1);
    expect(line).toBeLessThanOrEqual(lines);
  }
}

test('damaged user-data gives findings at lines that exist', async () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(...PIECES)), { maxLength: 5 });
  const property = fc.asyncProperty(
    fc.constantFrom('', '', ...HEADERS),
    fc.constantFrom(...SAMPLES),
    edits,
    (header, sample, changes) => {
      let text = sample;
      for (const [where, removed, piece] of changes) {
        const at = where % (text.length + 1);
        text = text.slice(0, at) + piece + text.slice(at + removed);
      }
      return expectFindings(header + text);
    },
  );
  await fc.assert(property, fuzzing(2000));
});

test('so do random bytes after any header', async () => {
  const header = fc.constantFrom(...HEADERS, '#cloud-config\n', '#!/bin/sh\n');
  const property = fc.asyncProperty(header, fc.uint8Array(), (start, bytes) =>
    expectFindings(Buffer.concat([Buffer.from(start), bytes])),
  );
  await fc.assert(property, fuzzing(500));
});
