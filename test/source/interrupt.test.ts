import { expect, test, vi } from 'vitest';
import { interruptPatiently } from '../../harness/source/interrupt.js';

function triesOfEndlessWork(processorShare: number) {
  let tries = 0;
  const usage = vi
    .spyOn(process, 'cpuUsage')
    .mockImplementation(() => ({ user: tries * processorShare * 250_000, system: 0 }));
  const work = () => {
    tries++;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  };
  expect(() => interruptPatiently(250, work, () => new Error('too long'))).toThrow('too long');
  usage.mockRestore();
  return tries;
}

test('only work that a busy machine starved is tried again, and only once', () => {
  expect([triesOfEndlessWork(1), triesOfEndlessWork(0.1)]).toEqual([1, 2]);
});
