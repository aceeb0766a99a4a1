import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import pLimit from 'p-limit';
import type { OverlayFile } from '../../agent/overlay.js';
import { MachineError } from '../../source/errors.js';
import { mayPass, UnreachableError } from '../driver.js';
import { Outage } from '../outage.js';
import type { LxdClient } from './client.js';
import { execInGuest } from './exec.js';

const PUSHES_AT_ONCE = 8;

/** One call a folder. A recursive push would give the guest's own folders the host user's owner and mode. */
export async function pushFiles(
  client: LxdClient,
  name: string,
  files: readonly OverlayFile[],
  { isNew, signal }: { /** It has never been started. */ isNew: boolean; signal?: AbortSignal },
): Promise<void> {
  const outage = new Outage(() => client.pace.ms('outage'));
  const retry = <T>(call: () => Promise<T>): Promise<T> => outage.retry(call, { isPassing: mayPass, signal });
  const runIfUp = async (argv: string[]): Promise<boolean> => {
    try {
      const options = { timeoutMs: client.pace.ms('call'), signal };
      const { exitCode, stderr } = await retry(() => execInGuest(client, name, argv, options));
      if (exitCode !== 0) throw new MachineError(`cannot write files in the guest: ${stderr.toString().trim()}`);
      return true;
    } catch (error) {
      if (error instanceof UnreachableError && error.reason === 'not-running') return false;
      throw error;
    }
  };
  const staging = await mkdtemp(join(tmpdir(), `${name}-`));
  try {
    const folders = new Map<string, string[]>();
    for (const { path, content, mode = 0o644 } of files) {
      const folder = posix.dirname(path);
      const staged = join(staging, path);
      await mkdir(join(staging, folder), { recursive: true });
      await writeFile(staged, content);
      await chmod(staged, mode);
      folders.set(folder, [...(folders.get(folder) ?? []), staged]);
    }
    // `file push -p` makes folders that only root can enter, which is all that a stopped container can have.
    const isRunning = !isNew && (await runIfUp(['/bin/sh', '-c', 'umask 022; mkdir -p "$@"', 'sh', ...folders.keys()]));
    const limit = pLimit(PUSHES_AT_ONCE);
    const pushes = [...folders].map(([folder, staged]) => {
      const target = client.at(posix.join(name, folder, '/'));
      const args = ['file', 'push', '-q', '-p', '--uid=0', '--gid=0', ...staged, target];
      return limit(() => retry(() => client.call(args, { signal })));
    });
    await Promise.allSettled(pushes);
    await Promise.all(pushes);
    // A push leaves the mode of a file that was there already.
    const modes = files.flatMap(({ path, mode = 0o644 }) => [mode.toString(8), path]);
    if (isRunning)
      await runIfUp(['/bin/sh', '-ec', 'while [ $# -gt 0 ]; do chmod "$1" "$2"; shift 2; done', 'sh', ...modes]);
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
