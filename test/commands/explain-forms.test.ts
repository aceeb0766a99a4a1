// The forms in which people have a machine's logs.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/files.js';
import { banner, labels, ofText, record, SCRIPTS_FAILED } from './explaining.js';

const of = (...lines: string[]) => ofText(lines.join('\n'));
const sourceOf = (text: string) => ({ source: join(folderWith({ 'a.yaml': text }), 'a.yaml') });
const moduleFailed = (name: string) => record(`util.py[WARNING]: Running module ${name} (<module 'cc'>) failed`);
const FINAL = banner("running 'modules:final'");
const CONFIG = banner("running 'modules:config'");
const FINISHED = banner('finished', 9);
const FRAME = ['Traceback (most recent call last):', '  File "/usr/lib/cloudinit/a.py", line 1, in f'];

describe('`cloud-init status`', () => {
  const ERROR = "('timezone', OSError('Invalid timezone Mars/Olympus'))";
  test.each([
    ['with the error as its detail', `time: today\ndetail:\n${ERROR}`],
    ['with lists', `detail: DataSourceEc2\nerrors:\n\t- ${ERROR}\nrecoverable_errors: {}`],
    ['with spaces for its tabs', `detail:\nDataSourceEc2\nerrors:\n    - ${ERROR}\nrecoverable_errors: {}`],
  ])('--long is read %s', async (_, body) => {
    const text = `$ cloud-init status --long\nstatus: error\n${body}\n$ exit\n`;
    const result = await ofText(text, sourceOf('#cloud-config\ntimezone: Mars/Olympus\n'));
    expect(labels(result)).toEqual(['error module-failed:2']);
    expect(result.findings[0].message).toMatch(/failed: Invalid timezone Mars\/Olympus$/);
  });

  test('--long passes only when it is done, and a log pasted after it counts', async () => {
    const status = (state: string) => `status: ${state}\ndetail: DataSourceEc2\nerrors: []\nrecoverable_errors: {}`;
    expect((await of(status('done'))).outcome).toBe('passed');
    expect(labels(await of(status('error')))).toEqual(['error cloud-init-error']);
    expect(labels(await of(status('running')))).toEqual(['error logs-incomplete']);
    expect(labels(await of(status('done'), moduleFailed('ntp')))).toEqual(['error module-failed']);
    expect(labels(await of(status('done').replace(' {}', '\nWARNING:\n\t- odd')))).toEqual([
      'error cloud-init-warning',
    ]);
  });

  test.each([
    ['the first lease was refused', 'passed'],
    ['Failed loading yaml blob', 'failed'],
  ])('with %j from the first stage has %s', async (said, outcome) => {
    const stage = { errors: [], recoverable_errors: { ERROR: [said] }, finished: 1 };
    const stages = { 'init-local': stage, 'modules-final': stage };
    for (const status of [{ v1: stages }, { status: 'done', ...stage, ...stages }])
      expect((await of(JSON.stringify(status))).outcome).toBe(outcome);
  });
});

describe('a warning keeps its reason', () => {
  const lines = ['No swap', 'Unexpected error while running command.', "Command: ['swapon', '-a']", 'Exit code: 4'];
  const whole = [...lines, 'Reason: -', 'Stdout:', 'Stderr: too small'];
  const relayed = (line: string) => `Jan  5 10:00:05 web cloud-init[7]: ${line}`;
  test.each([
    ['in a piece of cloud-init.log', [record('a.py[DEBUG]: a'), record(`util.py[WARNING]: ${whole.join('\n')}`)]],
    ['in syslog', ['a.py[DEBUG]: a', `util.py[WARNING]: ${whole.join('#012')}`].map(relayed)],
    ['in the journal', [`util.py[WARNING]: ${whole[0]}: ${whole[1]}`, ...whole.slice(2)].map(relayed)],
  ])('%s', async (_, text) => {
    const [{ message, evidence }] = (await of(...text)).findings;
    expect(`${message}\n${evidence}`).toMatch(/No swap(\n|: )`swapon -a` exited 4\ntoo small$/);
  });

  test.each([
    ['whole', ['OSError: no seed', '-'.repeat(60)]],
    ['cut short', ['OSError: no seed', '', 'The above exception was the direct cause of this:', '', ...FRAME]],
  ])("in a stage's traceback that is %s", async (_, rest) => {
    const start = [record('util.py[WARNING]: failed stage init'), 'failed run of stage init', '-'.repeat(60)];
    const { findings } = await of(...start, ...FRAME, ...rest, FINISHED);
    expect(findings).toMatchObject([{ message: 'cloud-init reported an error: failed stage init: no seed' }]);
  });
});

describe('the search for a datasource', () => {
  test.each([
    [record('cc_final_message.py[WARNING]: Used fallback datasource')],
    [[...FRAME, '    raise DataSourceNotFoundException(msg)'].join('\n')],
  ])('that ends in %j is one error', async (end) => {
    const result = await of(record("util.py[WARNING]: Getting data from <class 'Seed'> failed"), 'login:', end);
    expect(labels(result)).toEqual(['error wrong-datasource', 'warning logs-incomplete']);
    expect(result.findings[0].evidence).toContain('Getting data from Seed failed');
    expect(result.notes.join()).not.toContain('Getting data');
  });

  test('is not blamed where the first stage has left it to the next', async () => {
    const left = record('handlers.py[DEBUG]: finish: init-local/search-Ec2Local: FAIL: no local data');
    expect(labels(await of(record('dhcp.py[WARNING]: no lease'), left))).toEqual(['error logs-incomplete']);
  });
});

describe('what commands printed', () => {
  const MISSING = '/var/lib/cloud/instance/scripts/part-002: line 3: deploy: command not found';
  const LOCKED = 'E: Failed to fetch http://mirror.invalid/a.deb  502  Bad Gateway';
  const INSTALL = record("util.py[WARNING]: Failed to install packages: ['jq']");
  test.each([
    ['above a late banner', [CONFIG, MISSING, FINAL, SCRIPTS_FAILED], 'script-failed', MISSING],
    ['with no banner', [MISSING, SCRIPTS_FAILED], 'script-failed', MISSING],
    ['but not in an earlier stage', [CONFIG, 'Generating locales', FINAL, SCRIPTS_FAILED], 'script-failed', undefined],
    [
      'for packages',
      [CONFIG, LOCKED, FINAL, INSTALL, moduleFailed('package-update-upgrade-install')],
      'package-failed',
      LOCKED,
    ],
    ["before the module's own failure", [FINAL, LOCKED, INSTALL], 'package-failed', LOCKED],
  ])('is found %s', async (_, lines, rule, evidence) => {
    const { findings } = await of(...lines, FINISHED);
    expect(findings.map((each) => [each.rule, each.evidence])).toEqual([[rule, evidence]]);
  });

  test.each([
    ["line 9: syntax error near unexpected token `fi'", 'error script-syntax-error'],
    ['9: Syntax error: end of file unexpected', 'error script-syntax-error'],
    ['9: eval: Syntax error: end of file unexpected', 'warning command-printed-error'],
  ])('as %j is the %s', async (said, label) => {
    expect(labels(await of(FINAL, `/var/lib/cloud/instance/scripts/runcmd: ${said}`, FINISHED))).toEqual([label]);
  });
});

describe('a module that fails as lint foretold', () => {
  const FILES = '#cloud-config\nwrite_files:\n  - path: /a\n  - path: /b\n    owner: app\nusers: [default, app]\n';
  const causes = async (source: string, ...lines: string[]) => {
    const { findings } = await ofText([...lines, FINISHED].join('\n'), sourceOf(source));
    return findings.map(({ rule, line, caused_by }) => [rule, line, caused_by?.rule]);
  };

  test('is its effect, where a console gives no reason', async () => {
    expect(await causes(FILES, moduleFailed('write_files'))).toEqual([
      ['owner-before-user', 5, undefined],
      ['write-file-failed', 5, 'owner-before-user'],
    ]);
    const users = '#cloud-config\ngroups: [app]\nusers:\n  - default\n  - name: app\n';
    expect(await causes(users, moduleFailed('users_groups'))).toEqual([
      ['user-in-own-group', 2, undefined],
      ['module-failed', 2, 'user-in-own-group'],
    ]);
  });

  test('stands alone where the logs give another', async () => {
    const found = await causes(FILES, moduleFailed('write_files'), ...FRAME, "OSError: Is a directory: '/a'");
    expect(found).toContainEqual(['write-file-failed', 3, undefined]);
  });
});

test.each([
  ['copied from a terminal that pads its lines', (text: string) => text.replaceAll('\n', '   \n')],
  ['copied from a web page, with no-break spaces', (text: string) => text.replaceAll(' ', '\u00a0')],
  ['with CRLF and a byte order mark', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a log %s has the same findings', async (_, save) => {
  const log = [CONFIG, moduleFailed('ntp'), FINAL, FINISHED, ''].join('\n');
  expect(labels(await ofText(save(log)))).toEqual(['error module-failed']);
});

test('a failure to partition is at `disk_setup`, although it names the device otherwise', async () => {
  const config = '#cloud-config\nfs_setup: [{device: ephemeral0.1}]\ndisk_setup: {ephemeral0: {layout: true}}\n';
  const log = [
    `util.py[DEBUG]: ${banner("running 'init'")}`,
    'handlers.py[DEBUG]: start: init-network/config-disk_setup: running config-disk_setup',
    'log_util.py[WARNING]: Failed partitioning operation\nFailed to partition device /dev/sdb',
    'handlers.py[DEBUG]: finish: init-network/config-disk_setup: SUCCESS: config-disk_setup ran successfully',
  ];
  expect(labels(await ofText(log.map(record).join('\n'), sourceOf(config)))).toContain('error module-warning:3');
});
