// Each config of fixtures/ says what is right in comments, such as `# error command-failed`. They are model-labelled.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runChecks } from '../../harness/checks/run.js';
import { causesFirst } from '../../harness/results/causes.js';
import { writtenChecks } from '../../harness/session/check.js';
import { brief, labelsIn } from '../support/boot/judging.js';
import { FIXTURES, planIn, RECORDED_BOOTS, readRecording, replayBoot } from './replay.js';

/** After these, no check can run. */
const NOT_UP = ['hang', 'killed', 'no-python', 'power-off'];

test.each(RECORDED_BOOTS)('%s gets the findings of its labels, and no other', async (name) => {
  const { file } = (await planIn(join(FIXTURES, name))).content.userData.parts[0].location;
  const { findings, isUp } = await replayBoot(name);
  expect(brief(findings).sort()).toEqual(labelsIn(readFileSync(file, 'utf8')).sort());
  const elsewhere = findings.filter((finding) => finding.file !== file);
  expect({ elsewhere, isUp }).toEqual({ elsewhere: [], isUp: !NOT_UP.includes(name) });
});

test("a recording holds none of its scripts' lines", () => {
  const { trace } = JSON.parse(readRecording('sound')).boots[0].facts;
  const texts = trace.split('\n').flatMap((line: string) => (line && JSON.parse(line).code) || []);
  // The image's own units run shells too.
  const own = texts.filter((text: string) => text.includes('\0'));
  expect(own.length).toBeGreaterThan(0);
  expect(own.join('').replaceAll('\0', '')).toMatch(/^[\d\n]+$/);
});

test.each(RECORDED_BOOTS)('the recording of %s holds no key, no token and no mirror', (name) => {
  const text = readRecording(name);
  expect(text).not.toMatch(/PRIVATE KEY|AAAA[\w+/]{20}|eyJ[\w-]{20}/);
  expect(text).not.toMatch(/(Get|Hit|Ign|Err):\d+ https?:\/\/(?!mirror\.example)/);
});

test('both ways of running cloud-init are among the recordings', async () => {
  expect((await replayBoot('four-processes')).system).toMatchObject({
    os: 'Debian 12',
    cloud_init: expect.stringMatching(/^22\./),
  });
  expect((await replayBoot('sound')).system).toMatchObject({ os: 'Debian 13' });
});

test('advice that is followed to the letter gives a pass', async () => {
  const { findings } = await replayBoot('advice-needed');
  const mended = readFileSync(join(FIXTURES, 'advice-followed/user-data'), 'utf8');
  const faulty = readFileSync(join(FIXTURES, 'advice-needed/user-data'), 'utf8').split('\n');
  // The faulty line or its rule, what its advice says to write, and the line that results.
  const mends = [
    ['apt_upgrade', 'package_upgrade', 'package_upgrade: false'],
    ['secret-in-log', 'set +x', 'set +x\n      token='],
    ['secret-in-file', 'umask 077', 'umask 077\n      echo "$password"'],
    ['old.lock', '|| true', 'old.lock || true'],
    ['owner:', 'defer: true', 'app:app\n    defer: true'],
    ['/opt/cache', '|| true', '/opt/cache || true'],
    ['$HOME', 'export HOME=/root', 'export HOME=/root\n  - bash -uc'],
    ['apt-get', '-y', 'install -y'],
    ['source', 'bash -c', "bash -c 'source"],
    ['greet', 'permissions: "0755"', 'greet\n    permissions: "0755"'],
    ['reboot', 'power_state', 'power_state: {mode: reboot}'],
  ];
  expect(findings).toHaveLength(mends.length);
  for (const [words, advice, result] of mends) {
    const { message, fix } = findings.find(({ rule, line }) =>
      rule.startsWith('secret-') ? rule === words : faulty[line - 1].includes(words),
    );
    expect(fix ?? message).toContain(advice);
    expect(mended).toContain(result);
  }
  expect(await replayBoot('advice-followed')).toMatchObject({ findings: [], isUp: true });
});

test('a missing identity is one cause, with the failed command and the failed check behind it', async () => {
  const { findings } = await replayBoot('no-identity');
  const checks = writtenChecks(await planIn(join(FIXTURES, 'no-identity')));
  const noSuchFile = async (questions) => questions.map(() => ({ value: {} }));
  const checked = await runChecks(checks, { ask: noSuchFile, variables: {} });
  const [cause, ...effects] = causesFirst([...findings, ...checked.findings]);
  expect(brief([cause, ...effects])).toEqual([
    'error cloud-request-refused:3',
    'error command-failed:3',
    'error check-failed:4',
  ]);
  expect(cause).toMatchObject({ caused_by: undefined, fix: expect.stringContaining('`identity`') });
  for (const { caused_by } of effects) expect(caused_by).toEqual({ rule: cause.rule, file: cause.file, line: 3 });
});

test("a provisioner's login is said to be not checked, for each user that one ran as", async () => {
  const logins = async (name: string) =>
    (await replayBoot(name)).notes.filter((note) => note.includes('SSH connection'));
  expect(await logins('provisioners')).toEqual([expect.stringMatching(/^not checked: .* logs in as ubuntu,/)]);
  expect(await logins('sound')).toEqual([]);
});
