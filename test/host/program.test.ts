import { expect, test } from 'vitest';
import { ProgramMissingError, ProgramTimeoutError, runProgram } from '../../harness/host/program.js';
import { shellCommand } from '../../harness/host/shell-quote.js';

const timeoutMs = 30_000;

test('gives the exit code and both outputs, and closes standard input', async () => {
  const result = await runProgram('sh', ['-c', 'cat; echo out; echo err >&2; exit 7'], { timeoutMs });
  expect([result.exitCode, `${result.stdout}`, `${result.stderr}`]).toEqual([7, 'out\n', 'err\n']);
});

test('a deadline ends grandchildren that hold the pipes', async () => {
  await expect(runProgram('sh', ['-c', 'sleep 600 & wait'], { timeoutMs: 100 })).rejects.toThrow(ProgramTimeoutError);
});

test("an abort throws the signal's reason", async () => {
  const signal = AbortSignal.timeout(50);
  await expect(runProgram('sleep', ['600'], { timeoutMs, signal })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('a missing program is named', async () => {
  await expect(runProgram('no-such-program', [], { timeoutMs })).rejects.toThrow(ProgramMissingError);
});

test('keepBytes stops an endless output', async () => {
  expect(`${(await runProgram('yes', [], { timeoutMs, keepBytes: 6 })).stdout}`).toBe('y\ny\ny\n');
});

test('a quoted command gives a shell the same words', async () => {
  const words = ["it's", '$HOME `x`', '', 'a\nb', '*', 'web[env=#1]'];
  const { stdout } = await runProgram('sh', ['-c', shellCommand(['printf', '%s\\0', ...words])], { timeoutMs });
  expect(`${stdout}`.split('\0').slice(0, -1)).toEqual(words);
});
