// Real scripts under the real follower, judged by their structure.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { lastCommandOf } from '../../harness/trace/last-command.js';
import { brief, runScript, userDataOf } from '../support/boot/judging.js';
import { folderWith } from '../support/files.js';

/** Line 1 is the `#!`, and a last command succeeds so that cloud-init would see nothing. */
const inScript = (body: string, shell = 'bash') => runScript(`#!/bin/${shell}\n${body}\ntrue\n`);

/** What needs bash says so, and the rest must hold under both shells. */
const inEachShell = <T extends string | [string, ...unknown[]]>(cases: T[]) =>
  cases.flatMap((each) => {
    const [body, ...rest] = [each].flat() as [string];
    return (body.includes('# bash') ? ['bash'] : ['sh', 'bash']).map((shell) => [shell, body, rest]);
  });

const FAIL = 'cp /missing x';
/** It fails twice, and then works. */
const FLAKY = 'flaky() { [ -f two ] || { [ -f one ] && : > two; : > one; }; }';

describe('no failure', () => {
  test.each(
    inEachShell([
      `${FAIL} || true\nif ${FAIL}; then :; fi\n! ${FAIL}\nwhile ${FAIL}; do :; done\n${FAIL} && echo a || echo b`,
      `${FAIL}\n[ $? -eq 1 ]\n${FAIL}\nif [ "\${?}" -ne 0 ]; then :; fi\n${FAIL}\ncase $? in 1) ;; esac`,
      `check() { status=$?; }\n${FAIL}\ncheck\nf() { ${FAIL}; }\nf\necho $?`,
      `f() { ${FAIL}; ${FAIL}; }\nf || true\ng() { f; }\nif g; then :; fi\nh() { ${FAIL}; echo on; }\nh || :`,
      `try() { "$@" || :; }\nf() { ${FAIL}; true; }\ntry f\ntry ${FAIL}`,
      `if cat /missing | grep -q x; then :; fi\n[ -n "$(cat /missing)" ] || echo none\ncase $(cat /missing) in a) ;; esac`,
      'name=$(cat /missing || echo unknown)\npid=$(cat /missing)\necho read\nif [ -n "$pid" ]; then :; fi',
      'a=$(cat /missing)\necho "${a:-none}"',
      'grep -q x /dev/null\nn=$(grep -c x /dev/null)\ni=$(expr 1 - 1)\ndiff /dev/null /etc/passwd > /dev/null\nid nobody9',
      'f() { grep -q x /dev/null && echo there; }\nf\nf | cat\nsh -c "grep -q x /dev/null"\nls /missing 2> /dev/null | wc -l',
      'has() { [ -f "$1" ] || return 1; }\nhas /missing && echo there\ntype nosuch\nkill -0 999999',
      'yes | head -1\nword=$(tr -dc a-z < /dev/urandom | head -c 3)\nenv python3 -c "while 1: print(1)" 2> /dev/null | head -1',
      'sleep 9 &\nkill $!\nwait $!\nsleep 9 &\nkill -9 $!\nwait\n(while :; do sleep 1; done) &\nkill $!',
      `${FAIL} &\nwait $! || echo "it failed"`,
      'for i in 1 2 3; do\n  cp ready up && break\n  touch ready\ndone',
      'until [ -f up ]; do\n  cp ready up\n  touch ready; sleep 0\ndone',
      `${FLAKY}\nretry() {\n  n=$1; shift\n  until "$@"; do\n    n=$((n - 1)); [ $n = 0 ] && return 1\n    flaky\n  done\n}\nretry 5 cp two x`,
      'for from in /missing /etc/passwd; do cp $from x && break; done',
      `${FLAKY}\nfor i in 1 2 3; do\n  if ${FAIL} || cp two x; then break; fi\n  flaky\ndone`,
      'touch a b c\nwhile ls /missing || ls c; do\n  rm "$(ls ? | head -1)"; sleep 0\ndone',
      'locked() { ls /missing && return 0; return 1; }\nwhile locked; do sleep 0; done',
      `${FLAKY}\nfor i in 1 2 3; do\n  text=$(cat two && echo a)\n  [ -n "$text" ] && break\n  flaky\ndone`,
      `${FAIL} &\nwait -n || echo "one failed" # bash`,
      'touch lock\nwhile cp lock x; do rm lock; sleep 0; done',
      `for i in 1 2; do ${FAIL} || true; done`,
      `retry() { for i in 1 2; do "$@" && return; done; return 1; }\nretry ${FAIL} || echo "going on without it"`,
      `f() {\n  if ! ${FAIL}; then\n    echo skipped\n    return\n  fi\n}\nf`,
      `if [ -f /missing ]; then\n  ${FAIL}\nelse\n  ${FAIL} || true\nfi`,
      `run() { eval "$1"; }\nrun "${FAIL} || true"\neval "$(echo '${FAIL}; true')"`,
      "env python3 -c \"import os; os.system('cp /missing y; true')\"\necho 'cp /missing z; true' | tr a-z a-z | rev > f; rev f > /dev/null",
      'echo "E: Unable to locate package x"\necho "sh: 1: nosuch: not found" >&2\nset -x\necho "a: 3: b"',
      `${FAIL} | cat\necho \${PIPESTATUS[0]}\nn=0\n((n++))\nread -r -d '' a <<< b # bash`,
      `set -o pipefail\n${FAIL} | cat || echo failed\nword=$(yes | head -1) # bash`,
    ]),
  )('under %s: %j', async (shell, body) => {
    expect((await inScript(body, shell)).findings).toEqual([]);
  });
});

describe('a failure is an error at its line', () => {
  test.each(
    inEachShell([
      [`${FAIL}\n${FAIL}\ntrue &&\n  ${FAIL}\n${FAIL} && echo copied\nfalse || ${FAIL}`, 2, 3, 5, 6, 7],
      [
        `${FAIL} | cat\necho "$(cat /missing)"\nx=$(\n  cat /missing\n  true\n)\ncat <<E\n$(cat /missing)\nE`,
        2,
        3,
        5,
        9,
      ],
      [`{\n  ${FAIL}\n  ls /missing\n} 2>&1 | cat > log\ncat /missing | tar x`, 3, 4, 6],
      [`main() {\n  ${FAIL}\n  echo on\n}\nmain "$@" 2>&1 | tee log`, 3],
      [`main() {\n  set -e\n  grep -q x /dev/null\n  touch done\n}\nmain | tee log`, 4],
      [`main() {\n  [ -f /missing ] || exit 1\n  touch done\n}\nmain | tee log`, 3],
      [`main() {\n  ${FAIL}\n  echo on\n}\nmain || exit 1`, 3],
      [`${FAIL} | tee log || exit 1\n${FAIL} > /dev/null 2>&1\n${FAIL} 2> /dev/null`, 2, 3, 4],
      [`${FAIL} &\nnohup nosuch > log 2>&1 &\nwait`, 2, 3],
      ['cd /missing\necho a\nnosuch >> log 2>&1\necho a > /missing/file\ncd /missing 2> /dev/null', 2, 4, 5, 6],
      ['(. /missing)\nwhile read -r x; do :; done < /missing\ncat > /missing/file <<E\na\nE', 2, 3, 4],
      ['false\necho on\nif true; then\n  false\nfi\nf() {\n  return 1\n}\nf', 2, 5, 10],
      [`f() {\n  ${FAIL} || return 1\n  touch done\n}\nf\ng() {\n  ls /missing\n  return $?\n}\ng`, 3, 8],
      [`if [ -f /missing ]; then\n  ${FAIL} || true\nelse\n  ${FAIL}\nfi`, 5],
      [`f() { ${FAIL}; }\nf || true\nf\nf || true`, 2],
      ['for f in /missing /; do\n  ls $f\n  [ -f stop ] && break\n  sleep 0\ndone', 3],
      [`for i in 1 2; do ${FAIL} && break || sleep 0; done\nn=0; until ${FAIL} || [ $n = 1 ]; do n=1; done`, 2, 3],
      ['for i in 1 2; do\n  grep -q up /dev/null && break\n  sleep 0\ndone', 3],
      ['for i in 1 2; do\n  text=$(cat /missing)\n  [ -n "$text" ] && break\ndone', 3],
      [`${FAIL} &\nsleep 0 &\nwait $! || exit\nwait`, 2],
      [`retry() {\n  for i in 1 2; do\n    "$@" && return 0\n  done\n  return 1\n}\nretry true\nretry ${FAIL}`, 9],
      [`sh -c '${FAIL}; true'\nbash -c "\n  echo $HOME\n  ls /missing\n  true"`, 2, 5],
      [`to=y\nbash <<E\necho $to\ncp /missing $to\ntrue\nE\nsh <<'E'\ncd /missing\ntrue\nE`, 5, 9],
      [`cat > made.sh <<'E'\n#!/bin/sh\n${FAIL}\ntrue\nE\nchmod +x made.sh\n./made.sh`, 4],
      [
        `echo 'ls /missing' > made.sh\necho 'echo on' >> made.sh\nprintf '${FAIL}\\ntrue\\n' >> made.sh\nsh made.sh`,
        2,
        4,
      ],
      [`echo a\necho ${Buffer.from(`${FAIL}\necho on\n`).toString('base64')} | base64 -d | sh`, 3],
      [`cat > lib.sh <<'E'\nf() {\n  ${FAIL}\n  true\n}\nE\n. ./lib.sh\nf`, 4],
      [`step_a() { true; }\nstep_b() {\n  ${FAIL}\n  true\n}\nfor s in a b; do step_$s; done`, 4],
      [`f() {\n  [ $1 = 0 ] || f 0\n  cp /missing $1\n}\nf 1\neval "ls /missing"\ncmd="${FAIL}"\n$cmd`, 4, 7, 9],
      [`tidy() {\n  ${FAIL}\n  true\n}\ntrap tidy EXIT`, 3],
      [`echo a b | xargs -n1 sh -c 'cp /missing $0; true'\ntimeout 0.1 sleep 5\nsh -c 'kill -SEGV $$'`, 2, 3, 4],
      [`echo "é😀"\n${FAIL}`, 3],
      [
        `f() {\n  ${FAIL}\n  true\n}\nexport -f f\nbash -c f\nwhile read -r a; do :; done < <(cat /missing) # bash`,
        3,
        8,
      ],
      [`f() {\n  ${FAIL}\n  true\n}\nbash -c "$(declare -f f); f"\ng() { local a=$(cat /missing); }\ng # bash`, 3, 7],
    ]),
  )('under %s: %j', async (shell, body, lines) => {
    const { findings } = await inScript(body, shell);
    expect([...new Set(brief(findings))].sort()).toEqual(lines.map((line) => `error command-failed:${line}`).sort());
  });

  test.each(['sh', 'bash'])('among equal commands in generated scripts, under %s', async (shell) => {
    // Each makes a file that is named after its line, which the follower does not see.
    const simple = fc.constantFrom(
      `${FAIL} 2> @`,
      `${FAIL} || true`,
      `${FAIL} 2> @ | cat`,
      `: "$(${FAIL} 2> @)"`,
      'echo a',
      'sleep 0',
    );
    const ask = fc.constantFrom('[ -d / ]', '[ -f / ]', FAIL, 'grep -q root /etc/passwd');
    const listsOf = (commands) =>
      fc.letrec<{ list: string; statement: string }>((tie) => ({
        list: fc.array(tie('statement'), { minLength: 1, maxLength: 3 }).map((all) => all.join('\n')),
        statement: fc.oneof(
          { maxDepth: 3 },
          { arbitrary: commands, weight: 3 },
          fc.tuple(ask, tie('list'), tie('list')).map(([q, yes, no]) => `if ${q}; then\n${yes}\nelse\n${no}\nfi`),
          tie('list').map((body) => `for i in 1 2; do\n${body}\ndone`),
          tie('list').map((body) => `(\n${body}\n) | cat`),
        ),
      })).list;
    const isExact = fc.asyncProperty(
      listsOf(simple),
      listsOf(fc.oneof(simple, fc.constant('f'))),
      async (inner, body) => {
        const folder = folderWith();
        const lines = `#!/bin/${shell}\nf() {\n${inner}\n}\n${body}\ntrue\n`.split('\n');
        const { findings } = await runScript(lines.map((line, at) => line.replace('@', `${at + 1}`)).join('\n'), {
          folder,
        });
        expect([...new Set(findings.map(({ line }) => String(line)))].sort()).toEqual(
          readdirSync(join(folder, 'work')).sort(),
        );
      },
    );
    await fc.assert(isExact, {
      numRuns: 8 * Number(process.env.BOOTCHECK_FUZZ_SCALE ?? 1),
      seed: Number(process.env.BOOTCHECK_FUZZ_SEED ?? 6),
    });
  });
});

test.each([
  [`set -e\nset +e\n${FAIL}\nset -e`, 'command-failure-ignored:4'],
  ['rm /missing 2> /dev/null', 'command-failure-ignored:2'],
  ['kill 999999', 'command-failure-ignored:2'],
  ['uid=$(id -u nobody9)', 'command-failure-ignored:2'],
  [`${FAIL} 2> /dev/null && chmod +x x`, 'command-chain-stopped:2'],
  ['if [[ a = a ]]; then :; fi', 'command-printed-error:2'],
  ['[ $unset = a ] && echo same', 'command-printed-error:2'],
])('a failure that may be meant warns: %j', async (body, finding) => {
  expect(brief((await inScript(body, 'sh')).findings)).toEqual([`warning ${finding}`]);
});

describe('a script that ends in failure is blamed once', () => {
  test.each(
    inEachShell([
      ['true\nfalse', 3],
      [`set -e\nf() {\n  ${FAIL}\n  true\n}\nf`, 4],
      ['set -e\n[ -d / ]\n[ -n "" ]\n[ -d / ]\necho on', 4],
      ['set -e\nn=$(grep -c x /dev/null)\necho on', 3],
      ['set -u\necho a\necho $unset\necho on', 4],
      ['true\n[ -f /missing ] && true', 3],
      ['[ -d / ] || exit 1\n[ -f / ] || exit 1\n[ -d / ] || exit 1', 3],
      [`if ! ${FAIL}; then\n  echo "no copy"\n  exit 1\nfi`, 2],
      [`${FAIL}\nstatus=$?\ntouch tidied\nexit $status`, 2],
      [`${FAIL} || echo "never mind"\n[ -f x ] || exit 1`, 3],
      ['die() {\n  echo "$1"\n  exit 1\n}\n[ -d / ] || die one\n[ -f / ] || die two\n[ -d / ] || die three', 7],
      [`trap 'rm -f lock' EXIT\nset -e\n${FAIL}\necho on`, 4],
      [`exec ${FAIL}`, 2],
      [
        'set -eo pipefail\nget() { cat -n "$@"; }\na=$(get /dev/null | cat)\nb=$(get /missing | cat)\necho on # bash',
        5,
      ],
      [`set -eo pipefail\n${FAIL} | cat\necho on # bash`, 3],
      [`trap 'echo "at $LINENO"; exit 1' ERR\n${FAIL}\necho on # bash`, 3],
    ]),
  )('under %s: %j', async (shell, body, [line]) => {
    expect(brief((await runScript(`#!/bin/${shell}\n${body}\n`)).findings)).toEqual([`error command-failed:${line}`]);
  });

  test.each(['true\necho "open\ntrue\ntrue', 'true\na=(1 2)\ntrue'])('when sh cannot read %j', async (body) => {
    expect(brief((await runScript(`#!/bin/sh\n${body}\n`)).findings)).toEqual(['error script-syntax-error:3']);
  });

  test('in another language, by its traceback', async () => {
    const { findings, notes } = await runScript('#!/usr/bin/env python3\nprint(1)\n1 / 0\n');
    expect(findings).toMatchObject([
      { rule: 'script-failed', line: 3, evidence: expect.stringContaining('ZeroDivision') },
    ]);
    expect(notes).toEqual(['part-001 is not a sh or bash script, so only its own status was judged']);
  });

  test('behind `env`', async () => {
    expect(brief((await runScript(`#!/usr/bin/env bash\n${FAIL}\ntrue\n`)).findings)).toEqual([
      'error command-failed:2',
    ]);
  });
});

describe('a downloaded script', () => {
  const download = (body: string, run: string) =>
    inScript(`curl() { echo '${[...body].reverse().join('')}' | rev; }\nexport -f curl\n${run}`);

  test('has failures of its own on a good day', async () => {
    expect((await download(`${FAIL}; echo installed`, 'curl a | sh')).findings).toEqual([]);
  });

  test('that fails is blamed on the line that fetched it', async () => {
    const folder = folderWith({ 'install.sh': `${FAIL}\necho "no such system" >&2\nexit 3\n` });
    const { findings } = await inScript(`curl -so install.sh file://${folder}/install.sh\necho fetched\nsh install.sh`);
    expect(findings).toMatchObject([{ line: 2, evidence: expect.stringContaining('no such system') }]);
    expect(findings[0].message).toContain('it runs at user-data:4');
  });
});

describe('the evidence is what the command itself printed', () => {
  test.each(['true', 'exec > own.log 2>&1', 'exec > >(tee own.log) 2>&1', 'exec > >(tee own.log > /dev/null) 2>&1'])(
    'after %j',
    async (opening) => {
      const commands = Array.from({ length: 15 }, (_, n) => `seq 20000\nls /missing-${n}`);
      const { findings } = await inScript([opening, ...commands].join('\n'));
      const said = commands.map((_, n) => `ls: cannot access '/missing-${n}': No such file or directory`);
      expect(findings.map(({ evidence }) => evidence)).toEqual(said);
    },
  );
});

test('the message has the real arguments, and the calls that led there', async () => {
  const { findings } = await inScript('put() {\n  cp "$1" x\n}\nall() {\n  put /etc/passwd\n  put /missing\n}\nall');
  expect(findings[0].message.split('\n').slice(0, 4)).toEqual([
    '`cp "$1" x` failed with exit 1',
    'it ran as `cp /missing x`',
    'this is in `put /missing`, at user-data:7',
    'this is in `all`, at user-data:9',
  ]);
});

test.each([
  ['fatal: $HOME not set', /no HOME/, /export HOME/],
  ['Do you want to continue? [Y/n] Abort.', /confirmation/, /-y/],
  [' end of file on stdin at conffile prompt', /configuration file/, /force-confold/],
  ['E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7', /lock/, /Lock::Timeout/],
])('%j is given its cause', async (printed, why, fix) => {
  const { findings } = await inScript(`say() { echo '${printed}'; return 1; }\nsay`);
  expect(findings).toMatchObject([{ line: 3, message: expect.stringMatching(why), fix: expect.stringMatching(fix) }]);
});

test('jinja may repeat, drop and fill in lines', async () => {
  const template = [
    '## template: jinja',
    '#cloud-config',
    'runcmd:',
    '{% for name in names %}',
    '  - ls -d {{ name }}',
    '{% endfor %}',
    '{% if flag %}',
    '  - ls /first',
    '{% else %}',
    '  - ls /second',
    '{% endif %}',
    '  - true {{ word }} && cat /{{ word }}',
    '  - echo end',
  ];
  const saved = '#!/bin/sh\nls -d .\nls -d b\nls /second\ntrue w && cat /w\necho end\n';
  const { findings } = await runScript(template.join('\n'), { saved });
  expect(findings.map(({ line, message }) => `${line} ${message.split('`')[1]}`)).toEqual([
    '5 ls -d b',
    '10 ls /second',
    '12 cat /w',
  ]);
});

test('the timeline has each command once, with its line and status', async () => {
  const { timeline } = await inScript('for i in 1 2; do\n  sleep 0\ndone\necho a\ngrep -q x /dev/null\nsleep 0 &');
  expect(timeline.map(({ name, line, exit }) => [name, line, exit])).toEqual([
    ['sleep 0', 3, 0],
    ['echo a', 5, 0],
    ['grep -q x /dev/null', 6, 1],
  ]);
});

describe('the last command of the bootstrap', () => {
  test.each([
    ['true\ntouch health\necho done', 3, false],
    ['set -eu\ntouch health', 3, true],
    ['set -e\nset +e\ntouch health', 4, false],
    ['true &&\n  touch health', 3, true],
    ['main() {\n  set -o errexit\n  touch health\n}\nmain', 4, true],
  ])('of %j', async (body, line, guarded) => {
    expect(lastCommandOf(await userDataOf(`#!/bin/bash\n${body}\n`))).toMatchObject({ location: { line }, guarded });
  });

  test.each(
    inEachShell([
      'touch page\ntouch health',
      'touch page\necho ok > health\necho done',
      'cat /dev/null > page && cat > health <<E\nok\nE',
      'main() {\n  touch page\n  echo ok | tee health\n}\nmain',
    ]),
  )('waits for the program that is to run before it, under %s: %j', async (shell, body) => {
    const folder = folderWith();
    const beforeLastCommand = ['sh', '-c', `sleep 0.1; ls ${folder}/work > ${folder}/seen`];
    await runScript(`#!/bin/${shell}\n${body}\n`, { folder, beforeLastCommand });
    expect(readFileSync(join(folder, 'seen'), 'utf8')).toBe('page\n');
  });
});

test('a function that is defined again is, at each call, the one defined last', async () => {
  const body = `f() { ${FAIL} || :; }; f\nf() { ${FAIL}; :; }\nf\nf() { ${FAIL} || :; }\nf`;
  for (const shell of ['sh', 'bash'])
    expect(brief((await inScript(body, shell)).findings)).toEqual(['error command-failed:3']);
});
