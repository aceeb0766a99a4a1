import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { commandsIn, validatorOf, xpath } from '../report/results.js';
import { ROOT, STATE_DIR } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { guestNames, runningSandbox } from '../support/sandbox.js';

const SECRET = 'correct-horse-battery';
const SCRIPT = String.raw`#!/bin/sh
printf '::notice::odd\n##[group]odd ##vso[task.debug]odd\n<b>odd</b> ]]> \033[31mred\001\n%s\n' '@{password}' |
  tee /srv/odd >&2
exit 3
`.replace('@', '$');

test("the nightly run's reports hold a guest's odd output as text, and no secret", async () => {
  const scenario = {
    user_data: 'odd.sh.tftpl',
    vars: { password: SECRET },
    sensitive_vars: ['password'],
    checks: [{ command: 'cat /srv/odd', stdout: 'even' }],
  };
  const cwd = folderWith({ 'odd.sh.tftpl': SCRIPT, 'odd.scenario.yaml': JSON.stringify(scenario) });
  const out = join(cwd, 'rendered/nightly');
  const read = (name) => readFileSync(join(out, name), 'utf8');
  const { exitCode, all } = await execa('sh', [join(ROOT, 'scripts/nightly.sh'), '--follow'], {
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
  expect(exitCode, all).toBe(1);

  const report = JSON.parse(read('results.json'));
  const [result] = report.results;
  expect(validatorOf('result')(report)).toEqual([]);
  expect(await guestNames()).not.toContain(result.guest.name);
  expect(all).toContain('odd | <b>odd</b> ]]> red\\x01');
  expect(commandsIn(all).map((line) => line.split(' ')[0])).toEqual(
    result.findings.map(({ severity }) => `::${severity}`),
  );
  expect(xpath(read('junit.xml'), 'string(//testcase[2]/failure)')).toContain('<b>odd</b> ]]>');
  expect(read('report.html')).toContain('&lt;b&gt;odd&lt;/b&gt; ]]&gt; red\\x01\n***');

  const files = readdirSync(out, { recursive: true }).filter((name) => statSync(join(out, name)).isFile());
  expect(files).toEqual(expect.arrayContaining(['summary.md', expect.stringMatching(/cloud-init-output\.log$/)]));
  expect(files.filter((name) => read(name).includes(SECRET))).toEqual([]);
  expect(all).not.toContain(SECRET);
});
