import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MachineError, messageOf } from '../../source/errors.js';
import { sha256 } from '../../source/sha256.js';

/** A holder renews its lock while it lives, so a killed one's is taken over after this long. */
const STALE_MS = 10_000;

/** Runs `launch` once no other process of this user is launching on that daemon: several at once can crash it. */
export async function oneAtATime<T>(daemon: string, launch: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const release = await acquire(daemon, signal);
  try {
    return await launch();
  } finally {
    // A lock that was lost while the laptop slept is no reason to fail a launch that worked.
    await release().catch(() => {});
  }
}

async function acquire(daemon: string, signal?: AbortSignal): Promise<() => Promise<void>> {
  const { lock } = (await import('proper-lockfile')).default;
  const key = sha256(`${userInfo().uid} ${daemon}`).slice(0, 16);
  const path = join(tmpdir(), `bootcheck-multipass-${key}`);
  for (;;) {
    signal?.throwIfAborted();
    try {
      return await lock(path, { realpath: false, stale: STALE_MS, update: 2000, onCompromised: () => {} });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') {
        throw new MachineError(`cannot take the lock for launches: ${messageOf(error)}`);
      }
      await sleep(250);
    }
  }
}
