import { afterEach, expect, test, vi } from 'vitest';
import { ProgressDisplay } from '../../harness/cli/progress.js';

afterEach(() => vi.restoreAllMocks());

async function writtenAt(columns: number, status: string) {
  const written = [];
  const terminal = { columns, isTTY: true, write: (text) => written.push(text), cursorTo() {}, clearLine() {} };
  vi.spyOn(process, 'stderr', 'get').mockReturnValue(terminal);
  const display = new ProgressDisplay({ live: true, color: false });
  await display.animate();
  display.update('web', status);
  if (columns > 0) display.remove();
  return written.join('');
}

test('a terminal with no width gets plain lines', async () => {
  expect(await writtenAt(0, 'checking')).toBe('web: checking\n');
});

test("a live line holds a guest's command as one line of text that fits", async () => {
  const written = await writtenAt(20, 'a\x1b[2J\nb\x07 and much more');
  expect(written).toContain('web: a b\\x07 and ');
  expect(written).not.toMatch(/2J|much/);
});

test('a plain line leaves out a word as long as a token', async () => {
  expect(await writtenAt(0, `curl -H Bearer ${'x'.repeat(900)}`)).toBe('web: curl -H Bearer… (901 more characters)\n');
});
