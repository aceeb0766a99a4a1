// Whose fault a failure is, where the guest lacks a route or a kernel of its own.
import { expect, test } from 'vitest';
import { excuseFindings } from '../../harness/results/blame.js';
import { newFinding, type Subject } from '../../harness/source/finding.js';
import { judgeFacts, runScript, userDataOf } from '../support/boot/judging.js';
import { replayBoot } from './replay.js';

test('only the independent faults of a boot without a route stay its own', async () => {
  const findings = excuseFindings((await replayBoot('lacks')).findings);
  expect(findings.filter(({ fault }) => !fault).map(({ line }) => line)).toEqual([6, 9, 12]);
  const effects = findings.flatMap(({ line, caused_by }) => (caused_by ? [[line, caused_by.line]] : []));
  expect(effects).toEqual([
    [11, 10],
    [15, 14],
  ]);
  expect(findings.find(({ line }) => line === 10).fix).toContain(
    'https://downloads.example/tool.tar.gz: fixtures/tool.tar.gz',
  );
});

const query = (name: string, isLocal = false) => ({ event: 'query', name, isLocal });
const answer = (name: string, code: number, ...addresses: string[]) => ({
  event: 'answer',
  name,
  code,
  addresses,
  isLocal: false,
});
const tcp = (event: string, address: string) => ({ event, address, port: 443 });

test.each([
  ['a resolver that refuses', 'no-route', [query('a.example'), answer('a.example', 5)]],
  ['a resolver that is silent', 'no-route', [query('a.example')]],
  ['a public name that does not exist', 'command-failed', [query('a.example'), answer('a.example', 3)]],
  ['a private name that does not exist here', 'no-route', [query('db.internal'), answer('db.internal', 3)]],
  ['a resolver that the config broke', 'command-failed', [query('a.example', true)]],
  [
    'an address that is silent',
    'no-route',
    [query('a.example'), answer('a.example', 0, '192.0.2.1'), tcp('connect', '192.0.2.1')],
  ],
  ['an address that answers', 'command-failed', [tcp('connect', '192.0.2.1'), tcp('reply', '192.0.2.1')]],
  ['a proxy that will not go there', 'no-route', [{ event: 'proxied', target: 'a.example:443', status: 403 }]],
  [
    'a file that a proxy does not find',
    'command-failed',
    [{ event: 'proxied', target: 'http://a.example/x', status: 404 }],
  ],
])('where the guest may have a route, %s gives %s', async (_, rule, records) => {
  const { findings } = await judgeWith('perl -e "exit 6"', records);
  expect(findings.map((finding) => `${finding.rule}:${finding.line}`)).toEqual([`${rule}:2`]);
});

test('of a name that did not resolve, the run does not claim that it exists', async () => {
  const resolved = [answer('a.example', 0, '192.0.2.1'), tcp('connect', '192.0.2.1')];
  const messageAfter = async (...records: object[]) =>
    (await judgeWith('perl -e "exit 6"', [query('a.example'), ...records])).findings[0].message;
  expect(await messageAfter()).toContain('whether that name exists cannot be told');
  expect(await messageAfter(...resolved)).toMatch(/no route$/);
});

test.each([
  ['systemclt', 'error', 'systemctl'],
  ['sytemctl', 'error', 'systemctl'],
  ['chmodd', 'error', 'chmod'],
  ['dokcer', 'error', undefined],
  ...['docker', 'helm', 'npm', 'yq', 'pip3', 'python3.11', 'sshd', 'podman', 'facter'].map((name) => [
    name,
    'machine',
    undefined,
  ]),
])('after an installer that never ran, a missing `%s` is: %s', async (name, verdict, meant) => {
  const text = `#!/bin/sh\nPATH=/nowhere\n${name} a\n`;
  const facts = { trace: (await runScript(text)).trace };
  const programs = ['systemctl', 'chmod', 'help', 'nm', 'jq', 'pip', 'python3.13', 'ssh', 'pod2man', 'factor'];
  const { findings, followUps } = judgeFacts(await userDataOf(text), { facts, programs });
  const lack = newFinding('no-route', { file: 'a', line: 1 }, '', {
    subject: at(1, 'curl https://get.docker.example | sh'),
  });
  const [, { fault = 'error', fix = '' }] = excuseFindings([lack, ...findings]);
  expect([followUps.programs, fault, /did you mean `(.*)`/.exec(fix)?.[1]]).toEqual([true, verdict, meant]);
});

test('the hosts that a boot reached are listed', async () => {
  const records = [
    query('a.example'),
    answer('a.example', 0, '192.0.2.1'),
    tcp('connect', '192.0.2.1'),
    tcp('reply', '192.0.2.1'),
  ];
  const { findings, notes } = await judgeWith('perl -e 1', records);
  expect([findings, notes]).toEqual([[], ['the boot depended on a.example']]);
});

test('what a program asks of its own accord, and does without, is no finding', async () => {
  expect((await judgeWith('perl -e 1', [query('updates.example')])).findings).toEqual([]);
});

/** As if the command had caused these records. */
async function judgeWith(command: string, records: object[]) {
  const text = `#!/bin/sh\n${command}\n`;
  const { trace } = await runScript(text);
  const { time } = trace
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .findLast(({ event }) => event === 'start');
  const network = records.map((record) => JSON.stringify({ ...record, time })).join('\n');
  return judgeFacts(await userDataOf(text), { facts: { trace, network }, now: time + 60 });
}

const at = (line: number, text: string, more = {}): Subject => ({
  kind: 'command',
  text,
  words: text,
  during: [line, line],
  ...more,
});
const NO_FILE = (path: string) => `cannot stat '${path}': No such file or directory`;

test.each([
  [
    'a file that it was to save',
    'curl -o /srv/a.bin https://h.example/1',
    'chmod +x /srv/a.bin',
    NO_FILE('/srv/a.bin'),
    true,
  ],
  [
    'another file',
    'curl -o /srv/a.bin https://h.example/1',
    'cp /srv/b.conf /srv/a.bin',
    NO_FILE('/srv/b.conf'),
    false,
  ],
  ['a program, after a download', 'curl -o /srv/a.bin https://h.example/1', 'ngnix -t', 'ngnix: not found', false],
  ['a program, after an installer', 'curl https://h.example/1 | sh', 'kubectl get pods', 'kubectl: not found', true],
  ['a wrong option, after an installer', 'curl https://h.example/1 | sh', 'ls --colour', 'unrecognized option', false],
  [
    'a file in /etc, after an installer',
    'curl https://h.example/1 | sh',
    'cp /etc/app.conf /opt',
    NO_FILE('/etc/app.conf'),
    false,
  ],
  ['a variable that it was to fill', 'V=$(curl https://h.example/1)', 'mkdir "$V"', 'missing operand', true],
  [
    'a file of its archive',
    'curl https://h.example/1 | tar -xz -C /srv',
    'cat /srv/x/README',
    NO_FILE('/srv/x/README'),
    true,
  ],
  [
    'a folder of a like name',
    'wget -O /usr/bin/agent https://h.example/1',
    'touch /etc/agent/a',
    NO_FILE('/etc/agent/a'),
    false,
  ],
  ['a pattern that its file fits', 'curl -O https://h.example/app-1.jar', 'chmod 644 *.jar', NO_FILE('*.jar'), true],
  ['a test, after an installer', 'curl https://h.example/1 | sh', '[ -s "$DIR/a.sh" ]', '', true],
  ['a download under its own name', 'wget https://h.example/install', 'chmod +x ./install', NO_FILE('./install'), true],
  ['an archive that it left empty', 'wget https://h.example/a.tgz', 'tar xf a.tgz', 'unexpected end of file', true],
  ['a script that it left empty', 'wget https://h.example/a.py', "sh -c './a.py'", 'Permission denied', true],
  [
    'code that reads its file',
    'wget https://h.example/a.json',
    `python3 -c 'import json; json.load(open("a.json"))'`,
    'JSONDecodeError',
    true,
  ],
  [
    'code that only uses the same library',
    `python3.11 -c 'import urllib.request; urllib.request.urlopen("https://h.example/1")'`,
    `python3.11 -c 'import urllib.request; 1 / 0'`,
    'ZeroDivisionError',
    false,
  ],
  ['a program, after a kernel module', 'modprobe overlay', 'ngnix -t', 'ngnix: not found', false],
])('a lack, and then %s', (_, first, second, evidence, follows) => {
  const lack = newFinding(first.startsWith('modprobe') ? 'needs-vm' : 'no-route', { file: 'a', line: 1 }, '', {
    subject: at(1, first),
  });
  const failure = (line: number) =>
    newFinding('command-failed', { file: 'a', line: 2 }, '', { subject: at(line, second), evidence });
  expect(excuseFindings([lack, failure(2)])[1].fault).toBe(follows ? 'machine' : undefined);
  expect(excuseFindings([lack, failure(0)])[1].fault).toBeUndefined();
});

test("a gap of a cloud's stand-in excuses the command that asked, and no other", () => {
  const subject: Subject = { kind: 'request', text: 'curl -f http://169.254.169.254/new', during: [1, 1] };
  const gap = newFinding('cloud-stand-in-gap', { file: 'a', line: 1 }, '', { fault: 'machine', subject });
  const asked = newFinding('command-failed', { file: 'b', line: 9 }, '', { subject: at(1, './ask') });
  const other = newFinding('command-failed', { file: 'a', line: 2 }, '', {
    subject: at(2, 'cp /srv/a /opt'),
    evidence: NO_FILE('/srv/a'),
  });
  expect(excuseFindings([asked, other, gap]).map(({ fault }) => fault)).toEqual(['machine', undefined, 'machine']);
});

test('a program of a package that a mock only names is asked for as a mock', async () => {
  const text = '#!/bin/sh\nPATH=/nowhere\ndocker ps\nngnix -t\n';
  const { trace } = await runScript(text);
  const { findings } = judgeFacts(await userDataOf(text), {
    facts: { trace },
    expectation: { emptyPackages: ['docker-ce'] },
  });
  expect(findings.map(({ rule, line }) => `${rule}:${line}`)).toEqual(['mock-missing:3', 'command-failed:4']);
  expect(findings[0].fix).toContain('docker: {exit: 0}');
});

test('a silent download in another language excuses the file that it was to save', async () => {
  const text =
    "#!/bin/sh\nperl <<'END'\n# saves /nowhere/geo/city.db\n$url = 'https://geo.example/db';\nEND\nchmod 644 /nowhere/geo/city.db\n";
  const { trace } = await runScript(text);
  const { time } = JSON.parse(trace.split('\n').find((line) => line.includes('["perl"]')));
  const network = JSON.stringify({ ...query('geo.example'), time });
  const { findings } = judgeFacts(await userDataOf(text), { facts: { trace, network }, now: time + 60 });
  expect(excuseFindings(findings).map(({ rule, line, fault }) => `${fault} ${rule}:${line}`)).toEqual([
    'machine no-route:2',
    'machine command-failed:6',
  ]);
  expect(findings[0].fix).toContain('https://geo.example/db*: fixtures/db');
});

test('a unit that fails while a command asks for a host is not excused by it', async () => {
  const text = '#!/bin/sh\nperl -e "exit 6" a.example # starts worker\n';
  const { trace } = await runScript(text);
  const { time } = JSON.parse(trace.split('\n').find((line) => line.includes('["perl"')));
  const units = [
    { name: 'worker.service', state: 'failed', failedAt: time + 0.1, installedAt: 0, journal: 'it crashed' },
  ];
  const facts = { trace, units, network: JSON.stringify({ ...query('a.example'), time }) };
  const { findings } = judgeFacts(await userDataOf(text), { facts, now: time + 60 });
  expect(findings.map(({ rule, fault }) => [rule, fault])).toEqual([
    ['no-route', 'machine'],
    ['unit-failed', undefined],
  ]);
});

test('a package that the guest lacks excuses its program, and not another name of the same list', () => {
  const place = { file: 'a', line: 1 };
  const findings = excuseFindings([
    newFinding('guest-lacks', place, '', { subject: { kind: 'package', missing: 'neofetch' } }),
    newFinding('package-not-found', place, '', { subject: { kind: 'package', missing: 'docker-ce' } }),
    newFinding('command-failed', { file: 'a', line: 2 }, '', { subject: at(2, 'neofetch', { status: 127 }) }),
  ]);
  expect(findings.map(({ fault }) => fault)).toEqual(['machine', undefined, 'machine']);
});
