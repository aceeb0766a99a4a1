// A guest is untrusted: whatever it answers to an audit, the host comes to a verdict.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AUDITS } from '../../harness/audit/audits.js';
import { auditQuestion, bootstrapOf, judgeAudits } from '../../harness/audit/run.js';
import { FIXTURES, planIn, readRecording, replayBoot } from '../judge/replay.js';
import { fuzzing } from '../support/fuzz.js';

const { history } = await replayBoot('machine-faults');
const bootstrap = { ...bootstrapOf((await planIn(`${FIXTURES}/machine-faults`)).content, history, false), known: [] };
const [{ value: recorded }] = JSON.parse(readRecording('machine-faults')).audits;

const placesIn = (value: unknown): [object, string][] =>
  value && typeof value === 'object'
    ? Object.entries(value).flatMap(([key, inner]) => [[value, key], ...placesIn(inner)])
    : [];
const forged = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }),
  fc.constantFrom('', '/', '(', '__proto__', '/etc/cron.d/export', '[a', '\\', -1, 1e9),
  fc.constantFrom('/', '%', '* ', '\n', '$(', 'a.').map((piece) => piece.repeat(2000)),
);

test('whatever a guest answers gives findings that say something', { timeout: 3_600_000 }, () => {
  const givesVerdict = fc.property(fc.array(fc.tuple(fc.nat(), forged), { minLength: 1 }), (edits) => {
    const facts = structuredClone(recorded);
    const places = placesIn(facts);
    for (const [index, value] of edits) {
      const [holder, key] = places[index % places.length];
      holder[key] = value;
    }
    const { data } = auditQuestion(AUDITS, bootstrap).answer.safeParse(facts);
    const { findings } = judgeAudits(AUDITS, data ? { value: data } : { error: 'malformed' }, bootstrap, recorded);
    expect(findings.length).toBeGreaterThan(0);
    expect(findings.filter(({ message }) => !message)).toEqual([]);
  });
  fc.assert(givesVerdict, fuzzing(150));
});

test('a changed file whose path is not absolute is a malformed answer', () => {
  const { answer } = auditQuestion(AUDITS, bootstrap);
  const forgedPath = JSON.stringify(recorded).replace('"path":"/etc/cron.d/export"', '"path":"__proto__"');
  expect([recorded, JSON.parse(forgedPath)].map((facts) => answer.safeParse(facts).success)).toEqual([true, false]);
});
