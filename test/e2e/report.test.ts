import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { printable } from '../../harness/source/printable.js';
import { commandsIn, validatorOf, xpath } from '../report/results.js';
import { bootcheck, ROOT, STATE_DIR } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { guestNames, runningSandbox } from '../support/sandbox.js';

const SECRET = 'correct-horse-battery';
const SCRIPT = String.raw`#!/bin/sh
printf '::notice::odd\n##[group]odd ##vso[task.debug]odd\n<b>odd</b> ]]> \033[31mred\001\n%s\n' '@{password}' |
  tee /srv/odd >&2
printf '%s\n' '@{password}' | grep --color=always horse
printf 'NAME="##vso[task.debug]odd \033]0;title\007 ../../odd"\n' > /etc/os-release
python3 -c 'print("\033[" + ";#" * 200000)' >> /var/log/cloud-init.log
exit 3
`.replaceAll('@', '$');

test("the nightly run's reports, list and verify hold a guest's odd output as text, and no secret", async () => {
  const scenario = {
    user_data: 'odd.sh.tftpl',
    vars: { password: SECRET },
    sensitive_vars: ['password'],
    checks: [{ command: 'cat /srv/odd', stdout: 'even' }],
  };
  const cwd = folderWith({ 'odd.sh.tftpl': SCRIPT, 'odd.scenario.yaml': JSON.stringify(scenario) });
  const out = join(cwd, 'rendered/nightly');
  const read = (name) => readFileSync(join(out, name), 'utf8');
  const { exitCode, all } = await execa('sh', [join(ROOT, 'scripts/nightly.sh'), '--follow', '--keep', 'always'], {
    cwd,
    env: {
      BOOTCHECK_DRIVER: (await runningSandbox()).backend,
      BOOTCHECK_STATE_DIR: STATE_DIR,
      GITHUB_ACTIONS: 'true',
      GITHUB_STEP_SUMMARY: join(out, 'summary.md'),
    },
    all: true,
    reject: false,
  });
  const later = [];
  for (const args of [['list'], ['list', '--json'], ['verify', '--verbose'], ['clean', '--kept']])
    later.push((await bootcheck(args, { cwd })).stdout);
  expect(exitCode, all).toBe(1);

  const report = JSON.parse(read('results.json'));
  const [result] = report.results;
  expect(validatorOf('result')(report)).toEqual([]);
  expect(all).toContain('odd | <b>odd</b> ]]> red\\x01');
  expect(commandsIn(all).map((line) => line.split(' ')[0])).toEqual(
    result.findings.map(({ severity }) => `::${severity}`),
  );
  expect(xpath(read('junit.xml'), 'string(//testcase[2]/failure)')).toContain('<b>odd</b> ]]>');
  expect(read('report.html')).toContain('&lt;b&gt;odd&lt;/b&gt; ]]&gt; red\\x01\n***');

  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  expect(files).toEqual(expect.arrayContaining(['summary.md', expect.stringMatching(/cloud-init-output\.log$/)]));
  expect(files.filter((name) => printable(read(name)).includes(SECRET))).toEqual([]);
  expect(all).not.toContain(SECRET);
  expect(commandsIn(readFileSync(join(cwd, result.artifacts, 'result.json'), 'utf8'))).toEqual([]);

  expect(later[2]).toContain(String.raw`##vso\[task.debug]odd ../../odd`);
  expect(commandsIn(later.join('\n'))).toEqual([]);
  expect(all + later.join('')).not.toMatch(/[^\P{Cc}\n\t]/u);
  expect(readdirSync(cwd).sort()).toEqual(['odd.scenario.yaml', 'odd.sh.tftpl', 'rendered']);
  expect(await guestNames()).not.toContain(result.guest.name);
});
