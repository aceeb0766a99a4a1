// What must hold on every cloud-init, whether it runs as one process or as four.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { mergeOverlays, type OverlayFile } from '../../../harness/agent/overlay.js';
import { nocloud } from '../../../harness/clouds/nocloud.js';
import { guestHandle } from '../../../harness/drivers/guest-handle.js';
import { deliver } from '../../../harness/session/delivery/deliver.js';
import { traceOverlay } from '../../../harness/trace/overlay.js';
import { judgeEvidence, planIn } from '../../judge/replay.js';
import { bootcheckJson } from '../cli.js';
import { folderWith } from '../files.js';
import { sandboxTarget } from '../multipass/targets.js';
import { awaitAndJudge, brief, labelsIn, userDataOf } from './judging.js';

export const config = (...lines: string[]) => `#cloud-config\n${lines.join('\n')}\n`;
export const runcmd = (...entries: string[]) =>
  config('runcmd:', ...entries.map((entry) => `  - ${JSON.stringify(entry)}`));

/** Boots user-data through the command line, without lint. `keys` go into its scenario. */
export async function runUserData(text: string, flags: string[] = [], keys: object = {}) {
  const cwd = folderWith({
    'user-data': text,
    'scenario.yaml': JSON.stringify({ user_data: 'user-data', settle: '2s', ...keys }),
  });
  const run = await bootcheckJson(['run', 'scenario.yaml', '--no-lint', ...flags], { cwd });
  const log = (name: string) => readFileSync(join(cwd, run.result.artifacts, name), 'utf8');
  return { ...run, ...run.result, log, verdict: brief(run.result.findings) };
}

/**
 * Boots user-data in an image that has these files too, and gives the verdict of the boot alone.
 * With `giveUpAt`, the time-out comes as soon as that file exists.
 */
export async function observeInImage(text: string, files: OverlayFile[], imageName?: string, giveUpAt?: string) {
  const { driver, kind, image } = await sandboxTarget('direct');
  const spec = {
    name: `boot-test-${randomBytes(4).toString('hex')}`,
    kind,
    image: imageName ? driver.resolveImage(imageName) : image,
    labels: {},
  };
  const userData = await userDataOf(text);
  const overlay = mergeOverlays([
    await nocloud(userData.payload).overlay(spec),
    traceOverlay(userData),
    { files, notes: [] },
  ]);
  const expectation = { isExact: true, timeoutMs: 200_000, signal: new AbortController().signal };
  try {
    const { startedAt } = await deliver({
      ...expectation,
      userData,
      driver,
      spec,
      create: (made) => driver.create(made),
      overlay,
      delivery: 'direct',
    });
    const guest = guestHandle(driver, spec);
    if (giveUpAt) {
      const look = async () =>
        expect((await guest.exec(['test', '-e', giveUpAt], { timeoutMs: 60_000 })).exitCode).toBe(0);
      await vi.waitFor(look, { timeout: expectation.timeoutMs, interval: 500 });
      expectation.timeoutMs = performance.now() - startedAt + 500;
    }
    return await awaitAndJudge(guest, userData, { ...expectation, startedAt });
  } finally {
    await driver.destroy(spec.name);
  }
}

export const NOISY_IMAGE: OverlayFile[] = [
  { path: '/etc/systemd/system/vendor-agent.service', content: '[Service]\nExecStart=/bin/false\n' },
  { path: '/etc/systemd/system/multi-user.target.d/vendor.conf', content: '[Unit]\nWants=vendor-agent.service\n' },
  { path: '/etc/cloud/cloud.cfg.d/50-broken.cfg', content: 'a: [\n' },
  { path: '/etc/cloud/cloud.cfg.d/60-vendor.cfg', content: 'timezone: Mars/Olympus\nbootcmd: ["false"]\n' },
  { path: '/var/lib/cloud/scripts/per-boot/vendor.sh', content: '#!/bin/sh\nexit 1\n', mode: 0o755 },
  {
    path: '/var/log/cloud-init.log',
    content: `2020-01-01 00:00:00,000 - util.py[DEBUG]: Cloud-init v. 20.1 running 'init-local' at the build
2020-01-01 00:00:01,000 - handlers.py[DEBUG]: start: modules-final/config-runcmd: running
2020-01-01 00:00:02,000 - util.py[WARNING]: this went wrong when the image was built\n`,
  },
];

export async function expectProcessesFollowed(flags: string[]) {
  const text = readFileSync(join(import.meta.dirname, 'fixtures/processes.yaml'), 'utf8');
  const isLetGo =
    'grep -x "TracerPid:.0" /proc/1/status && grep -x "TracerPid:.0" /proc/$(pgrep -fx "sleep 1000")/status';
  const checks = [
    { file: '/root/setuid-worked', exists: true },
    { command: isLetGo, exit: 0 },
  ];
  expect((await runUserData(text, flags, { checks })).verdict.sort()).toEqual(labelsIn(text).sort());
}

export function testBoots(image: string) {
  const run = (text: string, flags: string[] = [], keys = {}) => runUserData(text, ['--image', image, ...flags], keys);

  test.concurrent('every fault of one boot is found at its line, and nothing else', async () => {
    const text = readFileSync(join(import.meta.dirname, 'fixtures/many-faults.yaml'), 'utf8');
    const { exitCode, verdict, findings, timeline, stderr, log, guest } = await run(text, ['--follow'], {
      budget: '1s',
    });
    // Which step is the slowest depends on the machine.
    expect(verdict.filter((entry) => !entry.includes('over-budget')).sort()).toEqual(labelsIn(text).sort());
    expect(exitCode).toBe(1);

    const at = (words: string) => findings.find(({ line }) => text.split('\n')[line - 1].includes(words));
    expect(at('cp /opt').evidence).toBe("cp: cannot stat '/opt/seed/app.conf': No such file or directory");
    expect(at('tar -xf').evidence).toMatch(/^tar: \/opt\/seed\/app.tar: Cannot open/);
    expect(at('crash.service').evidence).toContain('cannot reach the database');
    expect(at('start setup').evidence).toContain('no licence key');
    expect(at('coreutilz').fix).toContain('coreutils');
    expect(findings.find(({ rule }) => rule === 'over-budget').evidence).toContain('`sleep 2`');
    expect(JSON.stringify(findings)).not.toMatch(/Traceback|<module|RuntimeError|ProcessExecutionError/);

    const stages = timeline.filter(({ kind }) => kind === 'stage').map(({ name }) => name);
    expect(stages).toEqual(['init-local', 'init-network', 'modules-config', 'modules-final']);
    expect(timeline).toContainEqual(expect.objectContaining({ kind: 'module', name: 'write_files', line: 6 }));
    expect(timeline).toContainEqual(expect.objectContaining({ kind: 'command', name: 'sleep 2', exit: 0, line: 51 }));
    expect(stderr).toContain('cat: /missing: No such file');
    expect(guest).toMatchObject({
      os: image.replace('debian-', 'Debian '),
      datasource: 'nocloud',
      cloud_init: expect.stringMatching(/^\d+\.\d/),
    });
    expect(JSON.parse(log('status.json')).status).toBe('error');
    expect(log('journal.log')).toContain('cannot reach the database');
  });

  test.concurrent('processes are followed through other users, units and jobs', () =>
    expectProcessesFollowed(['--image', image]));

  test.concurrent('an ignored part and invalid YAML fail without lint', async () => {
    const part = (type: string, body: string) => `--B\nContent-Type: ${type}\n\n${body}\n`;
    const parts = [part('text/plain', 'runcmd: [ls]'), part('text/cloud-config', 'runcmd:\n  - ls\n\t- pwd')];
    const { exitCode, verdict, notes } = await run(
      `Content-Type: multipart/mixed; boundary="B"\nMIME-Version: 1.0\n\n${parts.join('')}--B--\n`,
    );
    expect([exitCode, ...verdict]).toEqual([1, 'error part-ignored:7', 'error part-dropped:13']);
    expect(notes.join()).not.toContain("image's own");
  });

  test.concurrent('a failure of the first boot outlives the reboot, and checks wait for the second', async () => {
    const text = config(
      'bootcmd: [echo up >> /root/boots]',
      'runcmd: [ls /missing]',
      'power_state: {mode: reboot, condition: sleep 1}',
    );
    const { verdict, findings, checks, log, cwd } = await run(text, [], {
      checks: [{ file: '/root/boots', content: 'up\nup\n' }],
    });
    expect(verdict).toEqual(['error command-failed:3']);
    expect(checks).toMatchObject([{ outcome: 'passed' }]);
    expect(JSON.parse(log('status.json')).status).toBe('done');
    const replayed = judgeEvidence(JSON.parse(log('evidence.json')), await planIn(cwd));
    expect(replayed.findings).toMatchObject(findings.map(({ file, frame, ...finding }) => finding));
  });

  test.concurrent('a reboot in runcmd cuts off what follows, even if that was quick enough', async () => {
    const { verdict, findings } = await run(runcmd('touch /one', 'reboot', 'touch /two'));
    expect(verdict).toEqual(['error reboot-cut-off:4']);
    expect(findings[0].evidence).toContain('touch /two');
  });

  test.concurrent("what the image does by itself is not the user's fault", async () => {
    const { findings, notes, background, isUp, system } = await observeInImage(
      runcmd('touch /done'),
      NOISY_IMAGE,
      image,
    );
    expect({ findings, isUp }).toEqual({ findings: [], isUp: true });
    for (const trouble of ['vendor-agent.service', 'yaml', 'Mars/Olympus', 'bootcmd', 'vendor.sh'])
      expect(background.join()).toContain(trouble);
    expect(`${notes} ${background} ${system.cloud_init}`).not.toMatch(/was built|booted 2|20\.1/);
  });

  test.concurrent('a hang is named with its processes, its output and the job that it waits for', async () => {
    const stuck =
      "(echo waiting for the queue; systemd-run -q --unit=queue -p Type=oneshot sh -c 'touch /stuck; sleep 1000') | cat";
    const { findings, isUp } = await observeInImage(runcmd('echo earlier', stuck, 'touch /done'), [], image, '/stuck');
    expect([isUp, ...brief(findings)]).toEqual([false, 'error boot-timeout:4']);
    expect(findings[0].evidence).toMatch(/scripts\/runcmd\n +\d+ systemd-run [\s\S]*queue.service start running/);
    expect(findings[0].evidence).toMatch(/last output:\n( {2}.*\n)* {2}waiting for the queue\n/);
  });
}
