import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { NoAnswerError } from '../../harness/agent/ask.js';
import { UnreachableError } from '../../harness/drivers/driver.js';
import { mayLogInEarly } from '../../harness/drivers/multipass/delivery/login.js';
import { nativeNoise } from '../../harness/drivers/multipass/delivery/native.js';
import { definitionOf } from '../../harness/drivers/registry.js';
import { ProgramTimeoutError } from '../../harness/host/program.js';
import { Pace } from '../../harness/host/time-policy.js';
import { excuseFindings } from '../../harness/results/blame.js';
import { chooseDelivery } from '../../harness/session/delivery/choose.js';
import { bundleOf, unpack } from '../../harness/session/delivery/unpack.js';
import { builderConfig, openGate, wrapperConfig } from '../../harness/session/delivery/wrapper.js';
import { MachineError, UsageError } from '../../harness/source/errors.js';
import { folderWith } from '../support/files.js';
import { rewrite } from '../support/multipass/rewrite.mjs';
import { recorded } from '../support/multipass/transcripts.js';
import { userDataOf } from '../support/multipass/user-data.js';

const native = async (text: string | Buffer, cloud = 'nocloud') =>
  definitionOf('multipass').native.findings(await userDataOf(text), cloud);
const config = (body: string) => `#cloud-config\n${body}\n`;

// With a clock that runs fast, the pauses between tries would be long.
vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));
afterEach(() => vi.restoreAllMocks());

test('chooses the delivery by the kind of guest, and refuses what cannot be', () => {
  expect([
    chooseDelivery('lxd', 'container'),
    chooseDelivery('incus', 'vm'),
    chooseDelivery('multipass', 'vm'),
  ]).toEqual(['direct', 'wrapper', 'wrapper']);
  expect(chooseDelivery('lxd', 'container', 'wrapper')).toBe('wrapper');
  expect(chooseDelivery('qemu', 'vm', 'wrapper')).toBe('direct');
  expect(() => chooseDelivery('lxd', 'vm', 'direct')).toThrow(UsageError);
  expect(() => chooseDelivery('lxd', 'container', 'native')).toThrow(UsageError);
});

describe('the wrapper', () => {
  test("means the same after Multipass's rewriting", async () => {
    for (const wrapper of [wrapperConfig('multipass'), builderConfig('multipass', 'builder')])
      expect(parse(rewrite(wrapper, 'KEY'), { version: '1.1' })).toEqual(parse(wrapper));
  });

  test("carries long and non-ASCII names, any bytes and modes to the guest's Python", async () => {
    const files = [
      { path: `/etc/${'long/'.repeat(60)}né`, content: 'é\n', mode: 0o600 },
      { path: '/bytes', content: Buffer.from([0, 255, 10]), mode: 0o755 },
      { path: '/empty', content: '', mode: 0o644 },
    ];
    const root = folderWith();
    const unpacker = 'import sys, unpack; unpack.write_files(*sys.argv[1:])';
    execFileSync('python3', ['-Bc', unpacker, await bundleOf(files), root], { cwd: 'harness/guest/probes/delivery' });
    for (const { path, content, mode } of files) {
      expect([readFileSync(root + path), statSync(root + path).mode & 0o777]).toEqual([Buffer.from(content), mode]);
    }
  });

  test("grows the disk for an image's build, and leaves that to the config under test otherwise", () => {
    expect(
      [builderConfig('lxd', 'builder'), wrapperConfig('lxd')].map((text) => parse(text).cloud_init_modules),
    ).toEqual([['bootcmd', 'growpart', 'resizefs'], ['bootcmd']]);
  });

  /** Unpacks in a guest that gives these answers in turn, and the last one for good. */
  function unpackWith(...answers: (Error | object)[]) {
    const ask = async () => {
      const next = answers.length > 1 ? answers.shift() : answers[0];
      if (next instanceof Error) throw next;
      return [next];
    };
    return unpack({ askOnce: ask, driver: { pace: new Pace() } }, 'start_over', '', new AbortController().signal);
  }
  const noAgent = new UnreachableError("VM agent isn't currently running", 'not-ready');
  const stopped = new UnreachableError('Instance is not running', 'not-running');

  test('rides out an agent that is late, and the reboot that it causes', async () => {
    await expect(
      unpackWith(noAgent, new NoAnswerError('(exit 129)'), stopped, noAgent, { value: null }),
    ).resolves.toBeUndefined();
  });

  test.each([
    [{ error: 'RuntimeError: the image has no cloud-init' }, 'failed: the image has no cloud-init'],
    [new NoAnswerError("the guest's Python gave no answer (exit 127)"), 'the image has no Python'],
    [new ProgramTimeoutError(''), 'it did not end within 10m'],
    [new UnreachableError('sudo refused', 'locked-out'), 'sudo refused'],
    [noAgent, "did not answer within 10m: VM agent isn't currently running"],
    [stopped, 'the guest turned itself off'],
  ])('says why it failed, as the fault of the machine (%#)', async (answer, why) => {
    let now = 0;
    vi.spyOn(performance, 'now').mockImplementation(() => (now += 60_000));
    const error = await unpackWith(answer).catch((thrown) => thrown);
    expect([error.constructor, error.message]).toEqual([MachineError, expect.stringContaining(why)]);
  });

  test('opens the gate although every other call fails', async () => {
    let [calls, isOpen] = [0, false];
    const flaky = (work: () => unknown) => async () => {
      if (++calls > 20) throw new Error('it goes round in circles');
      if (calls % 2 === 1) throw noAgent;
      return work();
    };
    const exec = flaky(() => (isOpen = true));
    const pull = flaky(() => (isOpen ? undefined : Buffer.from('c')));
    await openGate({ driver: { pace: new Pace(), exec, pull }, spec: { name: 'a' }, timeoutMs: 60_000 }, true);
    expect([isOpen, calls]).toEqual([true, 4]);
  });

  test.each([
    ['usermod -aG docker ubuntu', true],
    ['systemctl restart ssh', true],
    ['userdel -r ubuntu', false],
    ['ufw enable', false],
    ['ip link set eth0 down', false],
    ['ip route show', true],
    ['echo AllowUsers deploy >>/etc/ssh/sshd_config', false],
    ['usermod -u 2000 ubuntu', false],
    ['usermod --login admin ubuntu', false],
    ['sudo -u ubuntu systemctl --user start app', false],
  ])('lets Multipass in during a boot with `%s`: %s', async (command, early) => {
    expect(mayLogInEarly(await userDataOf(config(`runcmd: [${command}]`)))).toBe(early);
  });
});

describe('native delivery', () => {
  test('has nothing to say of its scenario', async () => {
    expect(await native(readFileSync('scenarios/multipass-native/cloud-init.yaml'))).toEqual([]);
  });

  test('foretells what the real Multipass did to a config', async () => {
    const { stdinData } = recorded('launch: ok, jinja header and quoted modes, blueprint index unreachable');
    const findings = await native(stdinData.replace('{{ v1.instance_id }}', ''));
    expect(findings.map(({ line, rule, message }) => `${line} ${rule} ${message.replace(/.*, so /, '')}`)).toEqual([
      '8 native-quotes-dropped "0644" is no longer a string, which cloud-init may warn about',
      '11 native-value-changed "644" reaches the guest as the mode 1204',
      '27 native-value-changed "yes" reaches the guest as True',
      '27 native-value-changed "1.10" reaches the guest as 1.1',
      '27 native-value-changed "007" reaches the guest as 7',
      '23 native-list-extended ubuntu exists here although a cloud would not make it',
      '25 native-list-extended Multipass adds its own key to ssh_authorized_keys',
    ]);
  });

  test.each([
    ['runcmd: [ls]\n', ['native-header-added']],
    ['write_files: [{path: /a, permissions: "600"}]\n', ['native-header-added', 'native-value-changed']],
    [config('packages: [jq]\nusers: [default]'), ['native-list-extended']],
    [config('power_state: {mode: reboot}'), ['native-power-state']],
    [config('a: ["12:30", "null", "", "text", !!str "1", !!str 2]'), []],
  ])('warns of %j', async (text, rules) => {
    expect((await native(text)).map(({ rule, severity }) => [rule, severity])).toEqual(
      rules.map((rule) => [rule, 'warning']),
    );
  });

  test.each([
    ['#!/bin/sh\necho hi\n', 'anything but a cloud-config'],
    ['#!/bin/sh\necho a: b\n', 'anything but a cloud-config'],
    ['#cloud-config-archive\n- content: x\n', 'anything but a cloud-config'],
    [config('a: [b'), 'one valid YAML map'],
    [recorded('launch: MIME multipart as user-data').stdinData, 'a MIME message'],
    [gzipSync(config('a: b')), 'gzipped'],
    [`## template: jinja\n${config('a: "{{ v1.region }}"')}`, 'drops the jinja header'],
    [config('users: alice'), 'only when that is a list'],
    [config('runcmd: [ls, [systemctl, reboot]]'), 'reboots before'],
  ])('refuses what Multipass cannot carry, without blame (%#)', async (text, why) => {
    expect(await native(text)).toMatchObject([
      { rule: 'native-refused', severity: 'error', fault: 'machine', message: expect.stringContaining(why) },
    ]);
  });

  test('refuses another cloud', async () => {
    expect(await native(config('a: b'), 'azure')).toMatchObject([{ rule: 'native-refused' }]);
  });

  test("takes the warnings that Multipass caused for noise, and none of the user's", async () => {
    const warnings = recorded('guest view: jinja header and quoted modes')
      .stdout.split('\n')
      .filter((line) => /WARNING/.test(line));
    const leftBy = async (body: string, lines: string[]) => {
      const noise = nativeNoise(await userDataOf(config(body)));
      return lines.filter((line) => !noise.some((pattern) => pattern.test(line)));
    };
    expect(await leftBy('a: "0644"', warnings)).toEqual([]);
    expect(await leftBy('a: b', warnings)).toEqual([expect.stringContaining('schema validation')]);
    const own = "Failure when attempting to install packages: ['ngnix', 'pollinate']";
    expect(await leftBy('packages: [ngnix]', [own])).toEqual([own]);
  });

  test('blames no failure on the user once a value was changed', async () => {
    const failed = { rule: 'check-failed', severity: 'error', stage: 'check', message: '' } as const;
    const faultAfter = async (mode: string) =>
      excuseFindings([...(await native(config(`write_files: [{path: /a, permissions: "${mode}"}]`))), failed]).at(-1)
        .fault;
    expect([await faultAfter('644'), await faultAfter('0644')]).toEqual(['machine', undefined]);
  });
});
