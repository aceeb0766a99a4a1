import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { execa } from 'execa';
import { packTar } from 'modern-tar';
import { describe, expect, test } from 'vitest';
import { reportSchema } from '../../harness/report/json-schema.js';
import { UsageError } from '../../harness/source/errors.js';
import { bootcheck, bootcheckJson, CLI } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import {
  banner,
  COMMANDS,
  CONSOLE,
  explained,
  FAULTY,
  fileOf,
  filesOf,
  fixture,
  HIDDEN,
  JINJA,
  labels,
  MENDED,
  ofText,
  record,
  SCRIPTS_FAILED,
  SOUND,
  tarOf,
  UNFINISHED,
} from './explaining.js';

const outputOf = (...lines: string[]) =>
  [banner("running 'modules:final'"), ...lines, banner('finished', 9), ''].join('\n');
const machineWith = (userData: string, ...lines: string[]) =>
  folderWith({ 'user-data.txt': userData, 'cloud-init-output.log': outputOf(...lines) });

describe('a tarball', () => {
  const OF_COMMANDS = [
    'error command-failed:12',
    'error command-failed:17',
    'error command-failed:18',
    'error unit-failed:3',
    'warning command-printed-error:13',
    'warning command-printed-error:16',
  ];

  test('of the newer layout is judged against its own user-data, or at the lines of the source', async () => {
    const own = await explained(COMMANDS);
    expect(labels(own)).toEqual(OF_COMMANDS);
    expect(own.findings[1]).toMatchObject({
      file: expect.stringMatching(/commands\.tar\.gz\/user-data\.txt$/),
      frame: expect.stringContaining('> 17 |   - frobnicate --all'),
    });
    expect(own.findings[3].evidence).toContain('cat: /etc/app/app.conf: No such file');
    const sourced = await explained(COMMANDS, { source: fixture('commands.yaml') });
    expect(labels(sourced)).toEqual(OF_COMMANDS);
    expect(new Set(sourced.findings.map(({ file }) => file))).toEqual(
      new Set(['test/commands/fixtures/commands.yaml']),
    );
  });

  test('of the older layout needs the source for a line, and says so', async () => {
    expect(labels(await explained(HIDDEN, { source: FAULTY }))).toEqual(['error command-failed:4']);
    const alone = await explained(HIDDEN);
    expect(labels(alone)).toEqual(['warning command-printed-error']);
    expect(alone.notes).toContainEqual(expect.stringMatching(/^not known: the lines.*--source/));
  });

  test('of a sound boot passes, and says what it cannot know and which run would show it', async () => {
    const { exitCode, result, stdout } = await bootcheckJson(['explain', SOUND, '--source', MENDED]);
    expect({ exitCode, findings: result.findings }).toEqual({ exitCode: 0, findings: [] });
    expect(result.notes).toEqual([
      'these are the logs of Debian 12, cloud-init 22.4.2, datasource nocloud',
      expect.stringContaining('was not watched'),
      `to see that, boot it: bootcheck run ${MENDED}`,
    ]);
    expect(() => reportSchema.parse(JSON.parse(stdout))).not.toThrow();
  });

  test('gives the same unpacked, and on standard input', async () => {
    const folder = folderWith(await filesOf(COMMANDS));
    expect(labels(await explained(folder))).toEqual(OF_COMMANDS);
    const piped = await execa(process.execPath, [CLI, 'explain', '-', '--json'], {
      inputFile: COMMANDS,
      reject: false,
    });
    expect([piped.exitCode, labels(JSON.parse(piped.stdout).results[0])]).toEqual([1, OF_COMMANDS]);
  });

  test('names a command that never ends', async () => {
    expect(labels(await explained(UNFINISHED))).toEqual(['error boot-timeout:9']);
  });

  test('of a script that may only be slow has no verdict until the time-out has passed', async () => {
    const files = await filesOf(UNFINISHED);
    const slow = '#cloud-config\nruncmd:\n  - /opt/migrate\n';
    const collectedAfter = async (minutes: number) => {
      const [, day, clock] = /^(\S+) ([\d:]+)/.exec(await fileOf(UNFINISHED, 'cloud-init.log'));
      const mtime = new Date(Date.parse(`${day}T${clock}Z`) + minutes * 60_000);
      const entries = Object.entries(files).map(([name, text]) => {
        const body = name.endsWith('/user-data.txt') ? slow : text;
        return { header: { name, mtime, size: Buffer.byteLength(body) }, body };
      });
      const result = await explained(await packTar(entries));
      return [result.outcome, ...labels(result)];
    };
    expect(await collectedAfter(1)).toEqual(['errored', 'error logs-incomplete:2']);
    expect(await collectedAfter(20)).toEqual(['failed', 'error boot-timeout:2']);
  });
});

describe('a source', () => {
  test('that is not what the machine had is named, by its first other line or by its size', async () => {
    const differing = await explained(SOUND, { source: FAULTY });
    expect([differing.outcome, ...labels(differing)]).toEqual(['errored', 'error user-data-changed:2']);
    expect(labels(await explained(HIDDEN, { source: MENDED }))).toContain('error user-data-changed');
  });

  test('that lacks the script which failed does not hide that', async () => {
    const failed = record('util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [2]');
    expect(labels(await ofText(outputOf(failed), { source: MENDED }))).toEqual(['error script-failed']);
  });

  test('stands in for user-data that the machine has emptied', async () => {
    const files = await filesOf(COMMANDS);
    const emptied = Object.keys(files).find((path) => path.endsWith('/user-data.txt'));
    const result = await explained(await tarOf({ ...files, [emptied]: '' }), { source: fixture('commands.yaml') });
    expect(labels(result)).toEqual(labels(await explained(COMMANDS)));
  });

  test('with other line ends is the same', async () => {
    const folder = folderWith({ 'a.yaml': readFileSync(MENDED, 'utf8').replaceAll('\n', '\r\n') });
    expect((await explained(SOUND, { source: join(folder, 'a.yaml') })).findings).toEqual([]);
  });

  const TEMPLATE = '#!/bin/sh\necho ${host} > /etc/db\ncp /opt/${key}/a /srv\ntouch /done\n';
  const terraform = folderWith({
    'init.tftpl': TEMPLATE,
    'main.tf': `variable "licence" { sensitive = true }
resource "aws_db_instance" "db" {}
resource "aws_instance" "other" { user_data = "#!/bin/sh\\ntrue" }
resource "aws_instance" "web" {
  user_data = templatefile("init.tftpl", { host = aws_db_instance.db.address, key = var.licence })
}`,
  });
  const REAL = 'plum-orchard-7731';
  const complaint = `cp: cannot stat '/opt/${REAL}/a': No such file or directory`;
  const had = TEMPLATE.replace('${host}', 'db.internal').replace('${key}', REAL);

  test('with made-up values matches the real ones, which are masked and excuse nothing', async () => {
    const result = await explained(machineWith(had, complaint), { source: terraform });
    expect([result.outcome, ...labels(result)]).toEqual(['failed', 'error command-failed:3']);
    expect(result.findings[0]).toMatchObject({
      file: join(terraform, 'init.tftpl'),
      evidence: complaint.replace(REAL, '***'),
    });
    expect(JSON.stringify(result)).not.toContain(REAL);
  });

  test("masks the machine's secret where the source now has another", async () => {
    const variables = [{ name: 'licence', value: 'rotated-since-then' }];
    const result = await explained(machineWith(had, complaint), { source: terraform, variables });
    expect(labels(result)).toEqual(['error command-failed:3', 'error user-data-changed:3']);
    expect(JSON.stringify(result)).not.toContain(REAL);
  });

  test('of several machines must be chosen from where the logs have no user-data', async () => {
    await expect(ofText(outputOf(complaint), { source: terraform })).rejects.toThrow(/several user-data/);
    const result = await ofText(outputOf(complaint), { source: terraform, resource: 'aws_instance.web' });
    expect(labels(result)).toEqual(['warning command-printed-error:3']);
    expect(JSON.stringify(result)).not.toContain(REAL);
  });
});

describe('what scripts printed', () => {
  const MISSING = "cp: cannot stat '/a/b': No such file or directory";
  test.each([
    ['cp /a/b /c', MISSING, ['error command-failed:2']],
    ['cp /a/b /c || true', MISSING, []],
    ['if cp /a/b /c; then echo ok; fi', MISSING, []],
    ['for i in 1 2; do cp /a/b /c && break; done', MISSING, ['warning command-printed-error:2']],
    ['cp /x/y /c\ncp /a/b /c', MISSING, ['error command-failed:3']],
    ['apt-get -y install curl\napt-get -y install gti', 'E: Unable to locate package gti', ['error command-failed:3']],
    ['apt-get -y install curl', 'dpkg-preconfigure: unable to re-open stdin: No such file or directory', []],
    ['useradd -m -d /srv app', 'useradd: warning: the home directory /srv already exists.', []],
    ['sh /tmp/part-001', '/tmp/part-001: 2: nosuch: not found', []],
  ])('%j with %j', async (code, said, expected) => {
    expect(labels(await explained(machineWith(`#!/bin/sh\n${code}\ntrue\n`, said)))).toEqual(expected);
  });

  test.each([
    [1, ['warning command-printed-error:2']],
    [3, []],
    [6, ['warning command-printed-error:2']],
  ])('a command with five more tries that complained %i times', async (times, expected) => {
    const said = Array.from({ length: times }, (_, ms) => `curl: (7) Failed to connect to app port 80 after ${ms} ms`);
    const code = '#!/bin/sh\ncurl -fsS --retry 5 --retry-connrefused http://app/\ntrue\n';
    expect(labels(await explained(machineWith(code, ...said)))).toEqual(expected);
  });

  test('two commands that complained once each were not trying again', async () => {
    const said = 'curl: (7) Failed to connect to app port 80 after 1 ms';
    const code = '#!/bin/sh\ncurl -fsS --retry 5 http://app/a\ncurl -fsS --retry 5 http://app/b\ntrue\n';
    expect(labels(await explained(machineWith(code, said, said)))).toEqual(['warning command-printed-error:2']);
  });

  test.each([
    ['cp /a/b /c\ntouch /d', [MISSING], 3],
    ['touch /d\ntest -f "$FILE"\ntouch /e', ['+ touch /d', '+ test -f /f'], 4],
    ['cp /a/b /c || true\nfalse', [MISSING], 1],
  ])('places the end of %j under `set -e`', async (code, lines, line) => {
    const { findings } = await explained(machineWith(`#!/bin/sh\nset -e\n${code}\n`, ...lines, SCRIPTS_FAILED));
    expect(findings.filter(({ stage }) => stage === 'boot')).toMatchObject([{ rule: 'script-failed', line }]);
    expect(findings.some(({ message }) => message.includes('do not show at which line'))).toBe(line === 1);
  });

  test('is no warning where the user-data is unknown and a question was answered', async () => {
    expect((await ofText(outputOf("id: 'app': no such user"))).findings).toEqual([]);
  });

  test('is masked where it looks like a secret, and cannot drive a terminal', async () => {
    const lines = ['+ DB_PASSWORD=Tr0ub4dor-and-3', '+ migrate Tr0ub4dor-and-3', 'no\x1b]0;title\x07 luck\x07'];
    const { findings } = await ofText(outputOf(...lines, SCRIPTS_FAILED));
    expect(findings).toMatchObject([{ evidence: '+ DB_PASSWORD=***\n+ migrate ***\nno luck\\x07' }]);
  });
});

describe('one log', () => {
  test.each([
    ['as it is', Buffer.from(CONSOLE)],
    ['gzipped', gzipSync(CONSOLE)],
    ['as PowerShell redirects it', Buffer.from(`\ufeff${CONSOLE}`, 'utf16le')],
    ['with a byte order mark', Buffer.from(`\ufeff${CONSOLE}`)],
    ['as a JSON string', Buffer.from(JSON.stringify(CONSOLE))],
    ['under a key of JSON', Buffer.from(JSON.stringify({ InstanceId: 'i-1', Output: CONSOLE }))],
  ])('of a console is read %s', async (_, bytes) => {
    expect(labels(await explained(bytes, { source: JINJA }))).toEqual(['error jinja-failed:4']);
  });

  test("of a console shows what stopped the machine after cloud-init's end", async () => {
    const panic =
      '[    0.000000] Linux version 6.1.0\n[    1.000000] Kernel panic - not syncing: No working init found\n';
    expect(labels(await ofText(`${CONSOLE}\n${panic}`))).toContain('error kernel-panic');
    const emergency = '[DEPEND] Dependency failed for data.mount - /data.\nYou are in emergency mode.\n';
    expect(labels(await ofText(emergency))).toEqual(['error emergency-mode']);
  });

  test.each(['cloud-init-output.log', 'journal.txt'])('%s alone gives the line', async (name) => {
    expect(labels(await ofText(await fileOf(HIDDEN, name), { source: FAULTY }))).toEqual(['error command-failed:4']);
  });

  test('cloud-init.log alone says that the output is missing, and both may be given as one text', async () => {
    const [log, output] = await Promise.all(
      ['cloud-init.log', 'cloud-init-output.log'].map((name) => fileOf(HIDDEN, name)),
    );
    expect((await ofText(log)).notes).toContainEqual(expect.stringContaining('what the commands printed'));
    for (const text of [log + output, output + log])
      expect(labels(await ofText(text, { source: FAULTY }))).toEqual(['error command-failed:4']);
  });

  test('that stops early, or begins after the first boot, is no pass', async () => {
    const log = await fileOf(SOUND, 'cloud-init.log');
    const later = log.replace(/config-scripts-user ran successfully/, 'config-scripts-user previously ran');
    for (const text of [log.slice(0, log.length / 2), later]) {
      const result = await ofText(text);
      expect([result.outcome, ...labels(result)]).toEqual(['errored', 'error logs-incomplete']);
    }
  });

  test("leaves out the boot that built the image, and keeps the instance's first", async () => {
    const sound = await fileOf(SOUND, 'cloud-init.log');
    const failed = sound.replace(
      /.*finish: modules-final\/config-scripts-user/,
      (line) => `${SCRIPTS_FAILED}\n${line}`,
    );
    expect((await ofText(failed + sound)).outcome).toBe('passed');
    expect((await ofText(failed + sound.replaceAll('new=True', 'new=False'))).outcome).toBe('failed');
  });

  test.each([
    [
      'error script-failed',
      'Jan  5 10:00:05 web [CLOUDINIT] util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/part-001 [2]',
    ],
    [
      'error part-ignored',
      "cloud-init[7]: __init__.py[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: 'ls'",
    ],
    [
      'error wrong-datasource',
      record("url_helper.py[WARNING]: Calling 'http://metadata.invalid/' failed [9/120s]: timed out"),
    ],
    [
      'error cloud-init-error',
      'Traceback (most recent call last):\n  File "/usr/lib/cloudinit/a.py", line 1, in f\nOSError: no',
    ],
    ['error module-failed', record("util.py[WARNING]: Running module ntp (<module 'cc_ntp'>) failed")],
  ])('a piece of one gives %s', async (label, text) => {
    expect(labels(await ofText(text))).toEqual([label, 'warning logs-incomplete']);
  });
});

describe("a run's folder", () => {
  test('gives what that run found, without a way to other files', async () => {
    const cwd = folderWith({ 'a.yaml': '#cloud-config\nruncmd:\n\t- ls\n' });
    const { result: ran } = await bootcheckJson(['run', 'a.yaml'], { cwd });
    for (const folder of ['rendered/a', 'rendered/a/latest']) {
      const { exitCode, result } = await bootcheckJson(['explain', folder], { cwd });
      expect([exitCode, result.findings, result.artifacts]).toEqual([1, ran.findings, undefined]);
    }
    expect(labels(ran)).toEqual(['error yaml-tab:3']);
  });
});

describe('bad input', () => {
  test.each([
    [/holds no logs of cloud-init/, async () => Buffer.from('Dear diary\n')],
    [/holds no logs of cloud-init/, async () => Buffer.alloc(0)],
    [/holds no logs of cloud-init/, () => tarOf({ 'a/b.txt': 'c' })],
    [/is user-data, not a log/, async () => readFileSync(FAULTY)],
    [/cannot read .*unexpected end/, async () => readFileSync(SOUND).subarray(0, 5000)],
    [/cannot read .*truncated/i, async () => gunzipSync(readFileSync(SOUND)).subarray(0, 50_000)],
    [/other than tar and gzip/, async () => Buffer.from('PK\x03\x04 and so on')],
    [/several machines/, () => tarOf({ 'a/cloud-init.log': '', 'b/cloud-init.log': '' })],
    [/past the limit/, async () => Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(1 << 20))))],
    [/past the limit/, () => tarOf(Object.fromEntries(Array.from({ length: 10_001 }, (_, index) => [index, ''])))],
  ])('is refused with %s', async (message, bytes) => {
    const error = await explained(await bytes()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  });

  test('that does not exist is exit 2', async () => {
    const { exitCode, stderr } = await bootcheck(['explain', 'nosuch.tar.gz']);
    expect([exitCode, stderr]).toEqual([2, 'error: no such file or folder: nosuch.tar.gz']);
  });

  test("shows none of this host's files through a link", async () => {
    const outside = folderWith({ 'user-data.txt': '#!/bin/sh\ncp /a/b /of-this-host\ntrue\n' });
    const disk = folderWith({ 'var/log/cloud-init-output.log': outputOf("cp: cannot stat '/a/b': No such file") });
    mkdirSync(join(disk, 'var/lib/cloud'), { recursive: true });
    symlinkSync(outside, join(disk, 'var/lib/cloud/instance'));
    const result = await explained(disk);
    expect(labels(result)).toEqual(['warning command-printed-error']);
    expect(JSON.stringify(result)).not.toContain('of-this-host');
  });
});
