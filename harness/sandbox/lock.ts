import { closeSync, fstatSync, mkdirSync, openSync, statSync } from 'node:fs';
import { execa } from 'execa';
import { MachineError } from '../source/errors.js';
import { SYSTEM_PATH } from './layout.js';

const LONGEST_WAIT_SECONDS = 3600;
const HELD_ELSEWHERE = 75;

/** Runs `work` while no other process changes this sandbox. The kernel frees the lock if its holder is killed. */
export async function withLock<T>(
  dir: string,
  { signal, report }: { signal?: AbortSignal; report: (message: string) => void },
  work: () => Promise<T>,
): Promise<T> {
  for (;;) {
    mkdirSync(dir, { recursive: true });
    const folder = openSync(dir, 'r');
    try {
      if (!(await lock(folder, 0, signal))) {
        report('Waiting for another bootcheck that is working on the sandbox');
        if (!(await lock(folder, LONGEST_WAIT_SECONDS, signal))) throw new MachineError(`${dir} stayed locked`);
      }
      // The holder before us may have removed the folder.
      if (statSync(dir, { throwIfNoEntry: false })?.ino === fstatSync(folder).ino) return await work();
    } finally {
      closeSync(folder);
    }
  }
}

/** Node has no flock(2). The lock belongs to the open file, so it outlasts the program that takes it. */
async function lock(descriptor: number, seconds: number, signal?: AbortSignal): Promise<boolean> {
  const args = [`--wait=${seconds}`, `--conflict-exit-code=${HELD_ELSEWHERE}`, '0'];
  const options = { stdin: descriptor as 0, env: { PATH: SYSTEM_PATH }, cancelSignal: signal, reject: false };
  const { exitCode, message } = await execa('flock', args, options);
  signal?.throwIfAborted();
  if (exitCode !== 0 && exitCode !== HELD_ELSEWHERE) throw new MachineError(`could not lock the sandbox: ${message}`);
  return exitCode === 0;
}
