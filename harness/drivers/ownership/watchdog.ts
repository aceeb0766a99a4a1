import type { Socket } from 'node:net';
import { execa } from 'execa';
import { programFile } from '../../host/package-files.js';

export interface Watchdog {
  /** The guest is dealt with: end without reaping. */
  release(): void;
  /** Reap now, as if this process had died. */
  fire(): void;
}

// The pipe closes however this process ends. A shell waits on it, so Node is started only when it is needed.
const WAIT_THEN_REAP = 'read -r released || exec "$@"';

export function startWatchdog(stateDir: string, guestName: string): Watchdog {
  const reaper = [process.execPath, programFile('reaper'), stateDir, guestName];
  const child = execa('/bin/sh', ['-c', WAIT_THEN_REAP, 'bootcheck-reaper', ...reaper], {
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
    detached: true,
    reject: false,
  });
  child.unref();
  (child.stdin as Socket).unref();
  return { release: () => child.stdin.end('\n'), fire: () => child.stdin.end() };
}
