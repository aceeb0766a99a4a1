import { expect, test } from 'vitest';
import '../../harness/vitest/index.js';
import { RESULTS } from './results.js';

const [passed, failed, errored, skipped] = RESULTS;

test('toPass shows the findings of what did not pass', () => {
  expect(passed).toPass();
  expect({ result: passed }).toPass();
  expect([passed, failed]).not.toPass();
  expect(() => expect([passed, failed]).toPass()).toThrow(
    /web failed\nerror {2}command-failed {2}web\/cloud-init.yaml:14/,
  );
  expect(() => expect(passed).not.toPass()).toThrow('expected it to fail, but users passed');
});

test.each([errored, skipped])('what is $outcome satisfies neither toPass nor its negation', (result) => {
  expect(() => expect(result).toPass()).toThrow(result.outcome);
  expect(() => expect(result).not.toPass()).toThrow(result.outcome);
});

test.each([[[]], [undefined], [Promise.resolve(passed)]])('%j is nothing to judge', (value) => {
  expect(() => expect(value).not.toPass()).toThrow('is an await missing?');
});

test('toHaveFinding wants all keys of one finding', () => {
  expect(RESULTS).toHaveFinding('machine-error');
  expect(failed).toHaveFinding({ rule: 'command-failed', line: 14, evidence: expect.stringContaining('cannot stat') });
  expect(failed).not.toHaveFinding({ rule: 'command-failed', line: 3 });
  expect(() => expect(passed).toHaveFinding('check-failed')).toThrow('expected a finding "check-failed"');
});
