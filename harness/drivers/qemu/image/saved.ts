// The boot up to the hold is always the same, so the machine is saved there once, and restored for each guest.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, rename, rm, stat, symlink, utimes } from 'node:fs/promises';
import { cpus, release } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { MachineError } from '../../../source/errors.js';
import { sha256 } from '../../../source/sha256.js';
import { commandLine } from '../command-line.js';
import type { Machine } from '../machine.js';
import { versionOf } from '../probe.js';
import { guestScript, type Qemu } from '../settings.js';
import { CONSOLE, ROOT_DISK } from '../vm-file.js';
import { cachePath, partialFile } from './names.js';

const MEMORY = 'memory';
const MOST_KEPT = 8;
const statusSchema = z.object({ status: z.string().optional() });

/** Leaves the guest held. Where QEMU cannot save or restore a machine, as one with NVMe, each boot is cold. */
export async function restoreOrBoot(
  machine: Machine,
  rootBytes: number,
  createDisk: () => Promise<unknown>,
): Promise<void> {
  const { qemu } = machine;
  const saved = cachePath(qemu, 'saved', await nameOf(machine, rootBytes));
  const unlessInterrupted = (): false => {
    machine.signal?.throwIfAborted();
    return false;
  };
  if (existsSync(saved)) {
    if (await restore(machine, saved).then(() => true, unlessInterrupted)) return;
    await machine.kill();
    for (const path of [saved, machine.path(CONSOLE)]) await rm(path, { recursive: true, force: true });
  }
  qemu.onStatus('booting the image up to cloud-init');
  await createDisk();
  await machine.launch(true);
  await machine.awaitChannel();
  await machine.run('wait for the boot', { argv: ['/bin/sh', '-c', guestScript('settle.sh')] });
  await machine.monitor('stop');
  await save(machine, saved).catch(unlessInterrupted);
  await rm(partialFile(qemu, machine.name), { recursive: true, force: true });
  await machine.monitor('cont');
}

async function nameOf(machine: Machine, rootBytes: number): Promise<string> {
  const { qemu, signal } = machine;
  const vm = await machine.read();
  const image = [vm.base, (await stat(vm.base ?? '')).mtimeMs];
  const disks = [rootBytes, ...vm.disks.map(({ bytes }) => bytes)];
  // An accelerated guest has seen the host's own processor.
  const host = [await versionOf(qemu.program, signal), cpus()[0]?.model, release()];
  return `machine-${sha256(JSON.stringify([image, disks, host, commandLine(qemu, vm)])).slice(0, 24)}`;
}

async function restore(machine: Machine, saved: string): Promise<void> {
  for (const file of [ROOT_DISK, CONSOLE]) await copyFile(join(saved, file), machine.path(file));
  await utimes(saved, new Date(), new Date());
  await throughLink(machine, join(saved, MEMORY), async () => {
    await machine.launch(true, ['-incoming', `exec:cat ${MEMORY}`]);
    await machine.until(async () => (await statusOf(machine, 'query-status')) !== 'inmigrate', 'call', 20);
  });
  await machine.monitor('cont');
  await machine.awaitChannel();
}

async function save(machine: Machine, saved: string): Promise<void> {
  const partial = partialFile(machine.qemu, machine.name);
  await mkdir(partial, { mode: 0o700 });
  await throughLink(machine, join(partial, MEMORY), async () => {
    await machine.monitor('migrate-set-parameters', { 'max-bandwidth': 2 ** 40 });
    await machine.monitor('migrate', { uri: `exec:cat >${MEMORY}` });
    const hasEnded = async (): Promise<boolean> => /completed|failed/.test(await statusOf(machine, 'query-migrate'));
    await machine.until(hasEnded, 'call', 50);
  });
  if ((await statusOf(machine, 'query-migrate')) !== 'completed')
    throw new MachineError('QEMU could not save the machine');
  for (const file of [ROOT_DISK, CONSOLE]) await copyFile(machine.path(file), join(partial, file));
  await mkdir(cachePath(machine.qemu, 'saved'), { recursive: true });
  await rename(partial, saved);
  await removeOldest(machine.qemu);
}

/** QEMU hands the file's name to a shell, so it gets a plain one. */
async function throughLink(machine: Machine, file: string, work: () => Promise<void>): Promise<void> {
  await symlink(file, machine.path(MEMORY));
  await work().finally(() => rm(machine.path(MEMORY), { force: true }));
}

async function statusOf(machine: Machine, question: string): Promise<string> {
  return statusSchema.parse(await machine.monitor(question)).status ?? '';
}

async function removeOldest(qemu: Qemu): Promise<void> {
  const paths = (await readdir(cachePath(qemu, 'saved'))).map((name) => cachePath(qemu, 'saved', name));
  const dated = await Promise.all(paths.map(async (path) => ({ path, usedAt: (await stat(path)).mtimeMs })));
  for (const { path } of dated.sort((a, b) => b.usedAt - a.usedAt).slice(MOST_KEPT))
    await rm(path, { recursive: true, force: true });
}
