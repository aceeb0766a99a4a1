import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cgroupOf, processesIn } from '../../harness/sandbox/cgroup.js';
import { asRoot } from '../sandbox/guests.js';
import { bootcheck, bootcheckJson, CLI } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { ownSandbox } from '../support/own-sandbox.js';
import { untilProgress } from '../support/running.js';
import { guestNames } from '../support/sandbox.js';

const CONFIG = { 'c.yaml': '#cloud-config\nruncmd: [sleep 2]\n' };

describe('with the daemon killed', () => {
  const dir = ownSandbox('lxd');
  const env = { BOOTCHECK_SANDBOX_DIR: dir };
  const killDaemon = () =>
    asRoot([
      'sh',
      '-c',
      'kill -9 "$@" || true',
      'sh',
      ...processesIn(cgroupOf(dir, 'daemon')).filter(isDaemon).map(String),
    ]);
  const isDaemon = (pid: number) =>
    existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8') === '/usr/bin/lxd\0';

  test.each([
    ['launch', /launching/],
    ['wait', /waiting for cloud-init/],
    ['purge', /purging/],
  ])('during the %s, the run is exit 3 and clean finishes its work', async (_, moment) => {
    const command = bootcheck(['run', 'c.yaml', '--json'], { cwd: folderWith(CONFIG), env });
    await untilProgress(command, moment);
    await killDaemon();
    const { exitCode, stdout } = await command;
    const [{ findings }] = JSON.parse(stdout).results;
    expect(findings).toContainEqual(expect.objectContaining({ rule: 'purge-failed', fix: 'bootcheck clean' }));
    expect(findings.filter(({ fault, rule }) => !fault || rule === 'internal-error')).toEqual([]);
    expect(exitCode).toBe(3);
    expect(await bootcheck(['clean'], { env })).toMatchObject({
      stdout: expect.not.stringContaining('could not'),
      exitCode: 0,
    });
    expect(await guestNames(dir)).toEqual([]);
  });

  test('--retries starts the sandbox again, and passes', async () => {
    const command = bootcheck(['run', 'c.yaml', '--json', '--retries', '1'], { cwd: folderWith(CONFIG), env });
    await untilProgress(command, /waiting for cloud-init/);
    await killDaemon();
    expect(JSON.parse((await command).stdout).results).toMatchObject([{ outcome: 'passed', attempts: 2 }]);
    await expect.poll(() => guestNames(dir), { timeout: 60_000 }).toEqual([]);
  });

  test('after `sandbox down`, a run is exit 3 and names `sandbox up`', async () => {
    await bootcheck(['sandbox', 'down'], { env });
    const { exitCode, stdout } = await bootcheck(['run', 'c.yaml'], { cwd: folderWith(CONFIG), env });
    expect(stdout).toContain('sandbox up');
    expect(exitCode).toBe(3);
  });
});

describe('with an output folder that is', () => {
  /** The mount is in a namespace of the command's own. */
  async function runOnMount(options: string) {
    const cwd = folderWith({ ...CONFIG, 'out/.keep': '' });
    const script = 'cd "$0" && mount -t tmpfs -o "$1" tmpfs out && shift && "$@"; chown -R --reference=c.yaml .';
    const env = ['env', `TMPDIR=${cwd}`, `BOOTCHECK_STATE_DIR=${cwd}/state`];
    const run = [...env, process.execPath, CLI, 'run', 'c.yaml', '--out', 'out', '--json'];
    const { stdout } = await asRoot(['unshare', '--mount', 'sh', '-c', script, cwd, options, ...run]).catch(
      (error) => error,
    );
    return { cwd, result: JSON.parse(stdout).results[0] };
  }

  test('full, the logs are saved elsewhere and the guest is purged', async () => {
    const { cwd, result } = await runOnMount('size=16k');
    expect(result).toMatchObject({
      outcome: 'errored',
      findings: [{ message: expect.stringContaining('no space left') }],
    });
    expect(readFileSync(join(cwd, result.artifacts, 'cloud-init.log'), 'utf8')).toContain('modules-final');
    expect(await guestNames()).not.toContain(result.guest.name);
  });

  test('read-only, no guest is made', async () => {
    const { result } = await runOnMount('ro');
    expect(result).toMatchObject({
      outcome: 'errored',
      findings: [{ message: expect.stringMatching(/^cannot write to out/) }],
    });
    expect(result.guest).toBeUndefined();
  });
});

test('what a guest prints or links neither drives the terminal nor leaves the output folder', async () => {
  const script = String.raw`#!/bin/sh
printf 'PRETTY_NAME=x\nNAME="\033]0;title\007\033[2J %05000d"\n' 0 > /etc/os-release
ln -sf ../../../../etc/passwd /var/log/cloud-init.log
sh -c 'printf "\033[2J\033]52;c;eA==\007 \r ::error::x $(touch /tmp/x)\n"; exit 1'
true
`;
  const cwd = folderWith({ 'c.sh': script });
  const { exitCode, stdout, stderr } = await bootcheck(['run', 'c.sh', '--follow', '--verbose', '--no-lint'], { cwd });
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n\t]/u);
  expect(exitCode).toBe(1);
  expect(stdout.split('\n')[0].length).toBeLessThan(200);
  expect(readdirSync(cwd).sort()).toEqual(['c.sh', 'rendered']);
  expect(
    readdirSync(join(cwd, 'rendered/c/latest'), { withFileTypes: true }).filter((entry) => !entry.isFile()),
  ).toEqual([]);
});

test('a guest that kills its own sshd is still judged', async () => {
  const cwd = folderWith({ 'c.yaml': '#cloud-config\nruncmd: [systemctl mask --now ssh]\n' });
  expect((await bootcheckJson(['run', 'c.yaml'], { cwd })).result.outcome).toBe('passed');
});
