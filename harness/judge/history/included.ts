// What an `#include`, a part handler or jinja added to the user-data, which only the guest has seen.
import { posix } from 'node:path';
import type { BootFacts } from '../../observe/facts.js';
import type { UserData } from '../../userdata/model.js';

interface Seen {
  userData: UserData;
  facts?: BootFacts;
}

/** Where the guest has not said what was added, anything may have been. */
export function mayInclude(
  { userData, facts }: Seen,
  isIn: (merged: NonNullable<BootFacts['merged']>) => boolean,
): boolean {
  return userData.incomplete && (!facts?.merged || isIn(facts.merged));
}

/** `path` is where cloud-init saved the script, or `bootcmd`. */
export function mayIncludeScript(seen: Seen, path: string): boolean {
  const name = posix.basename(path);
  if (path.includes('/scripts/vendor/')) return false;
  if (path.startsWith('/var/lib/cloud/scripts/')) return mayInclude(seen, ({ files }) => files.includes(path));
  return mayInclude(seen, ({ keys }) => !/^(bootcmd|runcmd)$/.test(name) || keys.includes(name));
}
