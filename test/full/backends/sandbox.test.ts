import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packageFile } from '../../../harness/host/package-files.js';
import { hostSettings } from '../../../harness/host/settings.js';
import { type CgroupName, cgroupOf, processesIn } from '../../../harness/sandbox/cgroup.js';
import {
  resumeSandbox,
  type SandboxStatus,
  sandboxDown,
  sandboxStatus,
  sandboxUp,
} from '../../../harness/sandbox/index.js';
import { waitUntil } from '../../../harness/sandbox/job.js';
import { configureDaemon } from '../../../harness/sandbox/setup/configure.js';
import { asRoot, client, launch } from '../../sandbox/guests.js';
import { bootcheck, CLI } from '../../support/cli.js';
import { folderWith } from '../../support/files.js';

const WITH_PACKAGE = '#cloud-config\npackages: [tree]\n';
const parent = folderWith();
chmodSync(parent, 0o755);

async function kill(pids: number[]) {
  expect(pids).not.toEqual([]);
  // One may have ended with another.
  await asRoot(['sh', '-c', 'kill -9 "$@" || true', 'sh', ...pids.map(String)]);
}

async function killPart(dir: string, part: CgroupName) {
  await kill(processesIn(cgroupOf(dir, part)));
  expect(await waitUntil(async () => !(await sandboxStatus(dir)).running, 30_000)).toBe(true);
}

/** Notes what the sandbox holds now, and gives a check that all of it is gone. */
async function watchLeftovers(dir: string) {
  const cgroup = cgroupOf(dir);
  const [init] = processesIn(cgroupOf(dir, 'init.scope'));
  const links = ['net', 'mnt', 'pid'].map((kind) => `/proc/${init}/ns/${kind}`);
  const users = async () => (await asRoot(['sh', '-c', 'ls -l /proc/[0-9]*/ns/ 2>/dev/null || true'])).stdout;
  const namespaces = (await asRoot(['readlink', ...links])).stdout.split('\n');
  expect(await users()).toContain(namespaces[0]);
  return async () => {
    expect(existsSync(cgroup)).toBe(false);
    // The host's init takes a moment to collect the last process.
    const areUnused = async () => users().then((listing) => namespaces.every((name) => !listing.includes(name)));
    expect(await waitUntil(areUnused, 10_000)).toBe(true);
    expect(readFileSync('/proc/self/mounts', 'utf8')).not.toContain(dir);
    expect((await asRoot(['losetup', '--list'])).stdout).not.toContain(dir);
  };
}

// The default sandbox's image is in the format of an official one, and importing it is quicker than a build.
let image: string;
beforeAll(async () => {
  const shared = await resumeSandbox(hostSettings(process.env).sandboxDir);
  const folder = folderWith();
  await client(shared, 'image', 'export', shared.image ?? '', folder);
  image = join(folder, readdirSync(folder).find((name) => name.endsWith('.squashfs')) ?? '');
});

const isUbuntu = /ubuntu/.test(readFileSync('/etc/os-release', 'utf8'));

describe.each(isUbuntu ? (['incus'] as const) : (['lxd', 'incus'] as const))('on %s', (backend) => {
  const dir = join(parent, backend);
  let sandbox: SandboxStatus;
  afterAll(() => sandboxDown(dir, { purge: true }));

  test('up can be interrupted at each step, and called twice at once', async () => {
    for (const [step, delay] of [
      ['Starting', 100],
      ['Starting', 2000],
      ['Importing', 1000],
    ] as const) {
      const stop = new AbortController();
      const onProgress = (said: string) =>
        said.startsWith(step) && setTimeout(() => stop.abort(new Error('stop')), delay);
      await expect(sandboxUp(dir, { backend, image, signal: stop.signal, onProgress })).rejects.toThrow('stop');
      expect((await sandboxStatus(dir)).installed).toBe(false);
    }

    const said: string[] = [];
    const up = () => sandboxUp(dir, { backend, image, onProgress: (message) => said.push(message) });
    const [first, second] = await Promise.all([up(), up()]);
    expect(first).toMatchObject({ running: true, backend });
    expect(second).toEqual(first);
    expect(said.filter((message) => message.startsWith('Importing'))).toHaveLength(1);
    sandbox = first;
    expect((await client(sandbox, 'storage', 'list', '--format=csv')).stdout).toMatch(/^default,btrfs,/);
  });

  test('up makes a half-made bridge anew', async () => {
    await client(sandbox, 'profile', 'device', 'remove', 'default', 'eth0');
    await client(sandbox, 'network', 'set', 'sandbox0', 'ipv4.address=none');
    await sandboxDown(dir);
    sandbox = await sandboxUp(dir, { backend });
    const guest = await launch(sandbox);
    await guest.expectCleanBoot();
    expect(await guest.sh('ip -4 address show eth0')).toContain('10.213.');
    await guest.remove();
  });

  test('the proxy is `nobody` from its start, since some builds of Node refuse setuid', async () => {
    const pids = processesIn(cgroupOf(dir, 'proxy'));
    expect(pids).toHaveLength(1);
    // The kernel noted the real and effective user and group at exec, as entries 11 to 14.
    const { stdout } = await asRoot(['od', '-An', '-tuL', '-w16', `/proc/${pids[0]}/auxv`]);
    expect([...stdout.matchAll(/^ +1[1-4] +(\d+)$/gm)].map(([, id]) => id)).toEqual(Array(4).fill('65534'));
    const status = readFileSync(`/proc/${pids[0]}/status`, 'utf8');
    expect(status).toMatch(/^Groups:\s*$/m);
    expect(status).toMatch(/^CapPrm:\s+0+$/m);
  });

  test('guests outlive the daemon and the proxy', async () => {
    const guest = await launch(sandbox, { userData: WITH_PACKAGE });
    await guest.expectCleanBoot();
    await guest.sh('tree --version && touch /run/same-boot');
    for (const part of ['daemon', 'proxy'] as const) {
      await killPart(dir, part);
      expect(await resumeSandbox(dir)).toEqual(sandbox);
      await guest.sh('test -e /run/same-boot && apt-get update --error-on=any');
    }
    await guest.remove();
  });

  test.each(['up', 'down'])('%s in a container leaves alone the sandbox of that name outside it', async (action) => {
    const inContainer = ['unshare', '--pid', '--fork', '--mount-proc', 'env', `BOOTCHECK_SANDBOX_DIR=${dir}`];
    await expect(asRoot([...inContainer, process.execPath, CLI, 'sandbox', action])).rejects.toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('runs outside this container'),
    });
    expect(await sandboxStatus(dir)).toEqual(sandbox);
  });

  test('it resumes after losing everything, with its guests stopped', async () => {
    const old = await launch(sandbox);
    await killPart(dir, 'init.scope');
    [sandbox] = await Promise.all([resumeSandbox(dir), resumeSandbox(dir)]);
    expect((await client(sandbox, 'list', '--format=csv', '--columns=ns')).stdout).toBe(`${old.name},STOPPED`);
    await old.remove();
    const guest = await launch(sandbox, { userData: WITH_PACKAGE });
    await guest.expectCleanBoot();
    await guest.remove();
  });

  test("/dev/mqueue is there before the guest's systemd, which can fail to mount it under load", async () => {
    const guest = await launch(sandbox);
    await guest.expectCleanBoot();
    expect(await guest.sh('stat --file-system --format=%T /dev/mqueue')).toBe('mqueue');
    // Mounts are listed in the order of their making, and systemd makes /run before it starts any unit.
    expect(await guest.sh('cut -d " " -f 5 /proc/1/mountinfo | grep -xE "/run|/dev/mqueue"')).toBe('/dev/mqueue\n/run');
    await guest.remove();
  });

  test('14 guests boot at once, and `up` does its work beside them', async () => {
    const launching = Promise.all(Array.from({ length: 14 }, () => launch(sandbox)));
    for (let round = 0; round < 10; round++) await configureDaemon({ dir, backend, env: {}, report() {} });
    const guests = await launching;
    await Promise.all(guests.map((guest) => guest.expectCleanBoot()));
    await Promise.all(guests.map((guest) => guest.remove()));
  });

  test('down keeps the images and nothing that runs; a run then names `sandbox up`', async () => {
    await launch(sandbox);
    const expectNoLeftovers = await watchLeftovers(dir);
    const env = { BOOTCHECK_SANDBOX_DIR: dir };
    expect(await bootcheck(['sandbox', 'down'], { env })).toMatchObject({ exitCode: 0 });
    await expectNoLeftovers();
    await expect(resumeSandbox(dir)).rejects.toMatchObject({ fix: 'bootcheck sandbox up' });

    // This returns only because no process of the sandbox keeps the command's pipes.
    const up = await bootcheck(['sandbox', 'up'], { env });
    expect(up).toMatchObject({ exitCode: 0, stderr: expect.not.stringMatching(/Building|Importing|Installing/) });
    sandbox = JSON.parse((await bootcheck(['sandbox', 'status', '--json'], { env })).stdout);
    expect(sandbox.running).toBe(true);
  });

  test('a purge leaves nothing, also when the daemon was killed with a guest running', async () => {
    await launch(sandbox);
    const expectNoLeftovers = await watchLeftovers(dir);
    await killPart(dir, 'daemon');
    await sandboxDown(dir, { purge: true });
    await expectNoLeftovers();
    expect(existsSync(dir)).toBe(false);
  });
});

describe('a sandbox that builds its image', () => {
  const dir = join(parent, 'built');
  const env = { BOOTCHECK_SANDBOX_DIR: dir };
  afterAll(() => sandboxDown(dir, { purge: true }));

  test('up finishes after it was killed in the middle of a build', { timeout: 900_000 }, async () => {
    const killed = bootcheck(['sandbox', 'up'], { env });
    expect(await waitUntil(() => existsSync(join(dir, 'scratch/root/usr/bin/dpkg')), 240_000)).toBe(true);
    const parentOf = (pid = 0) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/^PPid:\s*(\d+)/m)?.[1]);
    const builders = processesIn(cgroupOf(dir, 'build'));
    const task = builders.map(parentOf).find((pid) => !builders.includes(pid)) ?? 0;
    expect(readFileSync(`/proc/${task}/cmdline`, 'utf8')).toContain('sandbox-task');
    await kill([task]);
    expect(await killed).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('was cut short') });

    const older = isUbuntu ? 'ubuntu-22.04' : 'debian-12';
    const sandbox = await sandboxUp(dir, { release: older });
    expect(sandbox.images.map(({ alias }) => alias)).toEqual([isUbuntu ? 'ubuntu-24.04' : 'debian-13', older]);
    const guest = await launch(sandbox, { image: older, userData: WITH_PACKAGE });
    await guest.expectCleanBoot();
    await guest.remove();
  });
});

describe('a host with no network, where only root may read bootcheck and Node', () => {
  const dir = join(parent, 'offline');
  const copy = folderWith();
  afterAll(() => sandboxDown(dir, { purge: true }));

  test('imports an image, says that its guests get no packages, and boots one', async () => {
    for (const name of ['dist', 'package.json']) cpSync(packageFile(name), join(copy, name), { recursive: true });
    cpSync(process.execPath, join(copy, 'node'));
    await execa('chmod', ['-R', 'go=', copy]);
    const up = [join(copy, 'node'), join(copy, 'dist/bootcheck.js'), 'sandbox', 'up', '--image', image];
    const { stderr } = await asRoot(['unshare', '--net', 'env', `BOOTCHECK_SANDBOX_DIR=${dir}`, ...up]);
    expect(stderr).toContain('Guests of this image cannot install packages: cannot reach the mirror');
    const guest = await launch(await sandboxStatus(dir));
    await guest.expectCleanBoot();
    expect(await guest.sh('apt-get update 2>&1 || true')).toContain('502  The host cannot reach its mirror');
  });
});

describe('a user who is not root', () => {
  const dir = join(parent, 'user');
  const copy = join(parent, 'bootcheck');
  afterAll(() => sandboxDown(dir, { purge: true }));

  /** Runs as `nobody`, under sudo rules that exist only in this command's mount namespace. */
  async function asUser(argv: string[], { maySudo = false } = {}) {
    const rules = 'mount -t tmpfs -o mode=755 rules /etc/sudoers.d; echo "$0" > /etc/sudoers.d/test; cd /; exec "$@"';
    const user = ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups'];
    const prefix = ['unshare', '--mount', 'sh', '-ec', rules, maySudo ? 'nobody ALL=(ALL) NOPASSWD:ALL' : '', ...user];
    return asRoot([...prefix, 'env', `BOOTCHECK_SANDBOX_DIR=${dir}`, ...argv]).catch((error) => error);
  }

  test('sets it up through sudo, uses it without, and is told the command when sudo is gone', async () => {
    for (const name of ['dist', 'package.json']) cpSync(packageFile(name), join(copy, name), { recursive: true });
    cpSync(process.execPath, join(copy, 'node'));
    await execa('cp', [image, join(copy, 'image')]);
    await execa('chmod', ['-R', 'a+rX', copy]);
    const sandbox = [join(copy, 'node'), join(copy, 'dist/bootcheck.js'), 'sandbox'];

    const up = await asUser([...sandbox, 'up', '--image', join(copy, 'image')], { maySudo: true });
    expect(up).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Using sudo') });
    expect(await asUser([...sandbox, 'up'])).toMatchObject({ exitCode: 0, stderr: '' });
    const status: SandboxStatus = JSON.parse((await asUser([...sandbox, 'status', '--json'])).stdout);
    const variables = Object.entries(status.env).map(([name, value]) => `${name}=${value}`);
    const list = [...variables, status.backend === 'lxd' ? 'lxc' : 'incus', 'image', 'list'];
    expect(await asUser(list)).toMatchObject({ exitCode: 0, stderr: '' });

    await killPart(dir, 'init.scope');
    const fix = `fix: sudo BOOTCHECK_SANDBOX_DIR=${dir} ${sandbox.join(' ')} up`;
    expect(await asUser([...sandbox, 'up'])).toMatchObject({ exitCode: 3, stderr: expect.stringContaining(fix) });
    await resumeSandbox(dir);
    expect(await asUser(list)).toMatchObject({ exitCode: 0 });
  });

  test('a file that is no image is refused, and the sandbox stays as it was', async () => {
    const before = await sandboxStatus(dir);
    writeFileSync(join(copy, 'disk.img'), 'QFI\xfb'.padEnd(4096, 'x'));
    await expect(sandboxUp(dir, { image: join(copy, 'disk.img') })).rejects.toMatchObject({
      name: 'UsageError',
      fix: expect.stringContaining('.squashfs'),
    });
    expect(await sandboxStatus(dir)).toEqual(before);
  });
});
