// The follower's own limits: floods of processes, other tracers, and its death.
import { expect, test } from 'vitest';
import { brief, judgeFacts, runScript, userDataOf } from '../support/boot/judging.js';

const FOLLOWER = 'follower=$(sed -n "s/^TracerPid:.//p" /proc/$$/status)';

test.each(['sh', 'bash'])('a busy loop under %s leaves a small record that has its failures', async (shell) => {
  const body = [
    'touch $(seq 400 | grep -vx 350)',
    'for i in $(seq 400); do',
    '  cat $i',
    '  grep -q x $i 2> /dev/null',
    'done',
    'ls /missing',
    'cd /missing',
  ];
  const { findings, trace, notes } = await runScript(`#!/bin/${shell}\n${body.join('\n')}\ntrue\n`);
  expect(brief(findings)).toEqual([4, 7, 8].map((line) => `error command-failed:${line}`));
  expect(findings[0].evidence).toBe('cat: 350: No such file or directory');
  expect(trace.match(/"event":"start"/g).length).toBeLessThan(400);
  expect(notes).toEqual([
    expect.stringMatching(/^user-data:[345] ran so often that the shell's builtins were not watched/),
  ]);
});

test("a program's flood of children is left out, but for those that fail", async () => {
  const { findings, trace } = await runScript(
    '#!/bin/sh\ntouch $(seq 399)\nseq 400 | xargs -P4 -n1 cat || true\nls /missing\ntrue\n',
  );
  expect(brief(findings)).toEqual(['error command-failed:4']);
  expect(trace.match(/"event":"start"/g).length).toBeLessThan(120);
  expect(trace).toContain('["cat","400"]');
});

test("a file that a shell reads is recorded only if it has lines of the user-data's", async () => {
  const { trace } = await runScript('#!/bin/bash\necho KEY=$((6 * 7))abcdef > env\n. ./env\nkey=$(< env)\n');
  expect(trace).toContain('"event":"print"');
  expect(trace).not.toContain('42abcdef');
});

test('a tracer can trace what it starts, and a job that is already running', async () => {
  // It lasts until strace has seen it, however late that is. strace complains if it comes in the middle of an exec.
  const job = "sh -c 'until [ -s seen ]; do sleep 0.1; done' &";
  const body = `strace -o log true\necho $?\n${job}\nstrace -qo seen -p $! 2> said\necho $?\nls /missing 2> /dev/null >&2 && true\ncp /missing x 2> log`;
  const { behaviour, notes, findings } = await runScript(`#!/bin/sh\n${body}\ntrue\n`);
  expect(behaviour.output).toBe('0\n0\n');
  expect(notes).toEqual(['strace can trace other programs, so neither it nor they were followed']);
  expect(brief(findings)).toEqual(['error command-failed:8']);
});

test('a job that a tracer took over is not said to be still running', async () => {
  const { notes } = await runScript('#!/bin/sh\nsleep 1 &\nsleep 0.1\nstrace -qo log -p $!\ntrue\n');
  expect(notes).toEqual(['strace can trace other programs, so neither it nor they were followed']);
});

test('the script goes on when the follower is killed, and the report says what was not seen', async () => {
  const text = `#!/bin/sh\nls /before 2> log\n${FOLLOWER}\nkill -9 $follower\nsleep 0.1 | cat\necho after\n`;
  const { behaviour, trace } = await runScript(text);
  expect(behaviour).toMatchObject({ status: '0', output: 'after\n' });
  const lost = JSON.stringify({ event: 'lost', time: Date.now() / 1000, reason: 'the follower ended' });
  const { findings } = judgeFacts(await userDataOf(text), { facts: { trace: `${trace}\n${lost}\n` } });
  expect(brief(findings)).toEqual(['error command-failed:2', 'warning commands-not-watched:1']);
});

test('where ptrace is denied, that is a finding', async () => {
  // A process has only one tracer, so the second follower is refused.
  const second = `${FOLLOWER}\nset -- $(tr '\\0' ' ' < /proc/$follower/cmdline)\nmkdir second\ncp "$7/plan.json" second\n$1 -IB $5 $$ second 0 | cat`;
  const { behaviour } = await runScript(`#!/bin/sh\n${second}\ncat second/records.jsonl\n`);
  const { findings } = judgeFacts(await userDataOf('#!/bin/sh\ntrue\n'), { facts: { trace: behaviour.output } });
  expect(findings).toMatchObject([
    { rule: 'commands-not-watched', message: expect.stringContaining('ptrace is denied') },
  ]);
});

test('a command that is stopped along with its script is no failure, even if its sender went unseen', async () => {
  const text = "#!/bin/sh\ntimeout 1 bash -c '\nsleep 9\ntrue'\ntrue\n";
  const records = (await runScript(text)).trace
    .trim()
    .split(/\n+/)
    .map((line) => JSON.parse(line));
  const { id } = records.find(({ args }) => args?.[0] === 'sleep');
  const unseen = records.map((record) => JSON.stringify(record.id === id ? { ...record, wasSent: undefined } : record));
  const { findings } = judgeFacts(await userDataOf(text), { facts: { trace: `${unseen.join('\n')}\n` } });
  expect(brief(findings)).toEqual(['error command-failed:2']);
});
