import { expect, test } from 'vitest';
import { findDistro } from '../../harness/distros/distros.js';
import { UBUNTU } from '../../harness/distros/ubuntu.js';
import { newFinding } from '../../harness/source/finding.js';
import { brief, judgeFacts, userDataOf } from '../support/boot/judging.js';
import { inModule, logOf } from './logs.js';
import { DEBIAN, FAKE_SYSTEMCTL, judgeInStandIn } from './stand-in.js';

const NOBLE = 'ID=ubuntu\nVERSION_ID="24.04"\n';
const MARK = 'path /etc/cloud/build.info';
const PROGRAM = 'landscape-sysinfo';
const LACKS = ['machine guest-lacks:2'];
const FAILS = ['error command-failed:2'];

/** A command that fails with these words. */
const saying = (words: string) => `awk 'BEGIN { print ARGV[1] > "/dev/stderr"; exit 2 }' "${words}"`;

test.each([
  [PROGRAM, [`program ${PROGRAM}`], LACKS],
  [`env ${PROGRAM} 2>/dev/null`, [`program ${PROGRAM}`], LACKS],
  ['no-such-program', ['program no-such-program'], FAILS],
  [saying('Unit rsyslog.service not found.'), ['unit rsyslog.service'], LACKS],
  [saying('Unit rsyslog.service not found.'), [], FAILS],
  [saying("invalid user: 'syslog:adm'"), ['user syslog'], LACKS],
  [saying("group 'admin' does not exist"), ['group admin'], LACKS],
  [saying("user 'admin' does not exist"), ['user admin', 'group admin'], FAILS],
  [saying('cannot read /etc/needrestart/a.conf'), ['path /etc/needrestart'], LACKS],
  ['cp /nothing /etc/needrestart/a.conf', ['path /etc/needrestart'], FAILS],
  [saying('Could not resolve host: pro'), ['program host', 'program pro'], FAILS],
  [saying('E: Unable to locate package mysql-server'), [], LACKS],
  [saying('E: Unable to locate package mysql-server E: Unable to locate package ngnix'), [], FAILS],
  [saying("E: Version '8.5.0-2ubuntu10' for 'curl' was not found"), [], LACKS],
  [saying("E: Version '9.9' for 'curl' was not found"), [], FAILS],
])('%s, in a guest without %j', async (code, absent, verdict) => {
  expect(brief((await judgeInStandIn(code, absent)).findings)).toEqual(verdict);
});

test.each([
  ['neofetch', {}, DEBIAN, LACKS],
  ['neofetch', { neofetch: 'neowofetch' }, DEBIAN, LACKS],
  ['gcc-10', { 'gcc-10': 'gcc-12' }, DEBIAN, LACKS],
  ['neofetch mysql-server', {}, DEBIAN, LACKS],
  ['neofetch', {}, NOBLE, FAILS],
  ['ngnix', { ngnix: 'nginx' }, DEBIAN, FAILS],
  ['neofetch ngnix', { ngnix: 'nginx' }, DEBIAN, FAILS],
  ['python-yaml', { 'python-yaml': 'python3-yaml' }, DEBIAN, FAILS],
  ['software-properties-comon', {}, DEBIAN, FAILS],
  ['docker-ce', {}, DEBIAN, FAILS],
  // The archive has it, so the lists were not fetched in time.
  ['nginx', {}, DEBIAN, FAILS],
])('apt does not find %s, which is like %j, in %j', async (names, nearest, osRelease, verdict) => {
  const said = names.replace(/\S+/g, 'E: Unable to locate package $&');
  const mirror = { reachable: true, said: '', nearest, unlisted: names.split(' ').filter((name) => name !== 'nginx') };
  const { findings } = await judgeInStandIn(saying(said), [], { facts: { osRelease }, mirror });
  expect(brief(findings)).toEqual(verdict);
});

test('the guest is asked first, and the fix names the image', async () => {
  const unasked = await judgeInStandIn(PROGRAM);
  expect(brief(unasked.findings)).toEqual(FAILS);
  expect(unasked.followUps.things).toContainEqual({ kind: 'program', name: PROGRAM });
  const { findings } = await judgeInStandIn(PROGRAM, [`program ${PROGRAM}`]);
  expect(findings[0].fix).toContain('guest: {driver: lxd, image: "24.04"}');
});

test('an unrelated failure beside it is still the fault of the config', async () => {
  const { findings } = await judgeInStandIn(`${PROGRAM}\ncp /nothing here`, [`program ${PROGRAM}`]);
  expect(brief(findings)).toEqual([...LACKS, 'error command-failed:3']);
});

test('what the config has removed is not excused, though a use before that is', async () => {
  const code = `${PROGRAM}\ncp /bin/true apt-get; ./apt-get purge landscape-common\n${PROGRAM}`;
  const { findings } = await judgeInStandIn(code, [`program ${PROGRAM}`]);
  expect(brief(findings)).toEqual([...LACKS, 'error command-failed:4']);
});

test.each([
  ["Ubuntu's own image", [], FAILS],
  ['a community build', [MARK], LACKS],
])('in %s of the same release', async (_, absent, verdict) => {
  const { findings } = await judgeInStandIn(PROGRAM, [`program ${PROGRAM}`, ...absent], {
    facts: { osRelease: NOBLE },
  });
  expect(brief(findings)).toEqual(verdict);
});

test('a command that needs SELinux, in a guest where it is off', async () => {
  const situation = {
    facts: { osRelease: 'ID="rocky"\nVERSION_ID="9.6"' },
    expectation: { cloudImage: findDistro('rocky-9') },
  };
  const code = 'cp /bin/false setsebool; ./setsebool -P httpd_can_network_connect on';
  const { findings } = await judgeInStandIn(code, ['path /sys/fs/selinux/enforce'], situation);
  expect(findings).toMatchObject([{ rule: 'guest-lacks', message: expect.stringContaining('SELinux') }]);
});

test.each([
  ['snap: {commands: [snap list]}', [], LACKS],
  ['snap: {commands: [snap list]}', inModule('snap'), []],
  ['snap: {}', [], []],
])('the module of %s', async (key, records, verdict) => {
  const facts = { osRelease: DEBIAN, log: logOf({ late: [...records, ...inModule('final_message')] }) };
  const userData = await userDataOf(`#cloud-config\n${key}\n`);
  expect(brief(judgeFacts(userData, { facts, expectation: { cloudImage: UBUNTU } }).findings)).toEqual(verdict);
});

test.each([
  ['for unit in sshd; do ./systemctl restart $unit; done', DEBIAN, ['error only-in-guest:2']],
  ['./systemctl restart sshd', NOBLE, []],
  ['./systemctl restart sshd || ./systemctl restart ssh', DEBIAN, []],
  ['./systemctl enable ssh; ./systemctl restart sshd', DEBIAN, []],
  ['if test -n /etc/debian_version; then ./systemctl restart sshd; fi', DEBIAN, []],
  ['./systemctl reload ssh', NOBLE, ['warning only-in-guest:2']],
  ['./systemctl restart ssh; ./systemctl reload ssh', NOBLE, []],
])('%s worked in %j', async (code, osRelease, verdict) => {
  const { findings } = await judgeInStandIn(FAKE_SYSTEMCTL + code, undefined, { facts: { osRelease } });
  expect(brief(findings)).toEqual(verdict);
});

test('what lint has said is not said again', async () => {
  const linted = [newFinding('not-in-image', { file: 'user-data', line: 2 }, '')];
  const code = `${FAKE_SYSTEMCTL}./systemctl restart sshd`;
  expect((await judgeInStandIn(code, undefined, { expectation: { linted } })).findings).toEqual([]);
});
