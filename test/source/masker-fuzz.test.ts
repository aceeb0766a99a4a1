import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planBoots } from '../../harness/plan/plan.js';
import { REPORTERS } from '../../harness/report/reporters.js';
import { Draft } from '../../harness/results/draft.js';
import { createRunFolder } from '../../harness/results/run-folder.js';
import { saveRun } from '../../harness/results/save.js';
import { Masker } from '../../harness/source/masking/masker.js';
import { folderWith } from '../support/files.js';
import { fuzzing } from '../support/fuzz.js';
import { rewritten, secret, ways } from '../support/quotings.js';

/** The stretches of letters and digits that a rewriting has of this secret, and not of another. */
function tracesOf(value: string, how: string[]): { text: string; traces: string[] } {
  const text = rewritten(value, how);
  const other = rewritten(value.replace(/[A-Za-z\d]/g, 'x'), how);
  const compact = how[0] === 'od' ? /(?:[\da-f]{2} ){6}/g : /[A-Za-z\d]{6}/g;
  const size = /^(bas|url)/.test(how[0] ?? '') && !how[0].startsWith('bash') ? /[A-Za-z\d]{12}/g : compact;
  return { text, traces: (text.match(size) ?? []).filter((trace) => !other.includes(trace)) };
}

test('no quoting of a secret survives in any reporter or saved file', async () => {
  const property = fc.asyncProperty(secret, ways, async ({ value, words }, how) => {
    const { text, traces } = tracesOf(value, how);
    const dir = folderWith({ 'c.tftpl': '#!/bin/sh\necho ${base64encode(db_password)}\n', 'frame.txt': `${text}\n` });
    const variables = [{ name: 'db_password', value }];
    const [plan] = await planBoots([join(dir, 'c.tftpl')], { variables, lint: false });
    const place = { file: join(dir, 'frame.txt'), line: 1 };
    const said = `Ω ${text} Ω`;
    const draft = new Draft(plan);
    const trace = JSON.stringify({ event: 'start', args: ['sh', said], code: said, output: said });
    draft.add({
      evidence: { version: 1, boots: [{ facts: { log: said, trace, units: [{ journal: said }] } }] },
      background: [`${said}.`],
      guest: { driver: 'lxd', kind: 'vm', name: 'g', image: 'i', os: said },
      findings: [
        {
          rule: 'command-failed',
          severity: 'error',
          stage: 'boot',
          ...place,
          message: said,
          fix: said,
          evidence: said,
        },
      ],
      checks: [{ name: said, outcome: 'failed', message: said }],
      notes: [said],
      timeline: [{ kind: 'command', name: said, start: 0, seconds: 1, boot: 1 }],
    });
    const folder = await createRunFolder(join(dir, 'out'), 'c');
    const logs = { 'cloud-init-output.log': said, 'cloud-init.log': said, 'journal.log': said, 'status.json': said };
    draft.add({ files: logs });
    const result = await saveRun(draft, folder, {});

    const written = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
    for (const open of Object.values(REPORTERS)) {
      const { each, end } = await open({ color: false, verbose: true });
      written.push(`${each?.(result) ?? ''}${await end([result])}`);
    }
    expect(written).toHaveLength(6 + Object.keys(REPORTERS).length);
    expect(written[0]).toMatch(/^Ω .*\*\*\*.* Ω$/s);
    const all = written.join('\n');
    expect([...words, ...traces].filter((trace) => all.includes(trace))).toEqual([]);
  });
  // Its last line is too short to be known by itself.
  const wrapped = [{ value: 'K4p9z1-R7wQd2-M3xTb8-a5', words: ['K4p9z1'] }, ['od']];
  await fc.assert(property, { ...fuzzing(30), examples: [wrapped] });
}, 1_800_000);

test('a secret that is cut anywhere leaves no whole word of it', () => {
  const property = fc.property(
    // Of a longer one, only pieces of eight characters are masked.
    secret.filter(({ value }) => Buffer.byteLength(value) <= 64),
    fc.nat(),
    fc.nat(),
    fc.constantFrom('', '…', '...', '>'),
    ({ value, words }, a, b, mark) => {
      const [start, end] = [a, b].map((cut) => cut % (value.length + 1)).sort((x, y) => x - y);
      const masked = new Masker([value]).mask(`Ω ${value.slice(start, end)}${mark}\nΩ`);
      expect(words.filter((word) => masked.includes(word))).toEqual([]);
      expect(masked).toMatch(/^Ω .*\nΩ$/s);
    },
  );
  fc.assert(property, fuzzing(2000));
});

test('text without the secret stays as it is', () => {
  const log = readFileSync(join(import.meta.dirname, '../../docs/boot.md'), 'utf8');
  fc.assert(
    fc.property(secret, ({ value }) => new Masker([value]).mask(log) === log),
    fuzzing(100),
  );
});
