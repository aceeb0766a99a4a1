import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** The ids of the processes that work in this folder or name it, such as QEMUs and their keepers. Linux only. */
export function processesIn(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      const about = `${readlinkSync(`/proc/${pid}/cwd`)} ${readFileSync(`/proc/${pid}/cmdline`, 'utf8')}`;
      return /^\d+$/.test(pid) && about.includes(`${folder}/`);
    } catch {
      // It is no process, has just ended, or is another user's.
      return false;
    }
  });
}
