// What a shell does with no process and no output: its silent failures, and the files that it opens.
import { relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandsRun } from '../../harness/judge/history/commands.js';
import { brief, runScript } from '../support/boot/judging.js';
import { folderWith } from '../support/files.js';

describe.each(['sh', 'bash'])('under %s', (shell) => {
  /** `@` is a file that is missing or there. */
  const run = (body: string, file: string) => runScript(`#!/bin/${shell}\n${body.replaceAll('@', file)}\n`);

  test.each([
    ['check() {\n  [ -f @ ] || return 1\n}\ncheck\ntouch done', 3],
    ['check() {\n  if [ ! -f @ ]; then\n    return 3\n  fi\n}\ncheck\necho on', 4],
    ['check() {\n  [ -f @ ] && return 0\n  return 1\n}\ncheck\nname=$(uname)', 4],
    ['[ -f @ ] || false\ncat /dev/null | cat > copy', 2],
    ['case @ in\n  /etc/*) ;;\n  *) false ;;\nesac\nexec touch done', 4],
    ['check() {\n  [ -d / ] || return 1\n  [ -f @ ] || return 2\n}\ncheck\ntouch done', 4],
    ['check() {\n  [ -d / ] || return 1\n  [ -f @ ] || return 1\n}\ncheck\ntouch done', 6],
    ['check() {\n  [ -f $1 ] || return 1\n}\nfor f in /etc/passwd @; do\n  check $f\n  sleep 0\ndone', 3],
  ])('a silent failure is at its line, and its twin is quiet: %j', async (body, line) => {
    const [failing, sound] = [await run(body, '/missing'), await run(body, '/etc/passwd')];
    expect([...brief(failing.findings), ...failing.notes]).toEqual([`error command-failed:${line}`]);
    expect([...sound.findings, ...sound.notes]).toEqual([]);
  });

  test.each([
    'check() { [ -f @ ] || return 1; }\ncheck || true\ntouch a\nif check; then :; fi\ncheck && touch b\ntouch c',
    'set -e\ncheck() { [ ! -f @ ] || return 1; }\ncheck\nx=1\ntouch done',
    'check() { [ ! -f @ ] || { echo no; return 1; }; }\ncheck\nx=1\ntouch done',
    'check() { [ ! -f @ ] || return 1; touch a; }\ncheck\nx=1\ntouch done',
    'check() { [ ! -f @ ] || return 1; }\ncheck || exit\n[ -f @ ] && touch a\ntouch b',
    'check() { [ ! -f @ ] || return 1; }\ntouch a\ncheck',
  ])('one that is used, or would have shown, gets no word: %j', async (body) => {
    const { findings, notes } = await run(body, '/missing');
    expect([...findings, ...notes]).toEqual([]);
  });

  test.each([
    'check() { [ -f @ ] || return 1; }\ncheck\nx=1\ntouch done',
    'check() { [ -f @ ] || return 1; }\ncheck\ntrue',
    'check() { [ -d / ] || return 1; [ -f @ ]; }\ncheck\ntouch done',
  ])('where `$?` does not tell, that is a note: %j', async (body) => {
    const { findings, notes } = await run(body, '/missing');
    expect([...findings, ...notes]).toEqual([
      expect.stringMatching(/^not checked: whether `return 1` at user-data:2 ran/),
    ]);
  });

  test('one that was seen to fail once needs no note for its other calls', async () => {
    const { findings, notes } = await run('check() { [ -f @ ] || return 1; }\ncheck\necho on\ncheck\ntrue', '/missing');
    expect([...brief(findings), ...notes]).toEqual(['error command-failed:2']);
  });

  test('each command has the file that it wrote, through variables and the working folder', async () => {
    const folder = folderWith();
    const body =
      'mkdir d; cd d\nfor n in a b; do\n  echo x > $n.1; cat /etc/passwd > "$n.2"\ndone\ncat < a.1 | cat >> ../c';
    const { history } = await runScript(`#!/bin/${shell}\n${body}\n`, { folder });
    const written = commandsRun(history).flatMap(({ program, opened }) =>
      opened.map((path) => `${program} ${relative(`${folder}/work`, path)}`),
    );
    expect(written).toEqual(['echo d/a.1', 'cat d/a.2', 'echo d/b.1', 'cat d/b.2', 'cat c']);
  });
});
