// What an `#include`, a part handler or jinja added to the user-data, which only the guest has seen.
import { posix } from 'node:path';
import type { BootFacts } from '../../observe/facts.js';
import type { Finding } from '../../source/finding.js';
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

export function notesOnIncluded(findings: readonly Finding[], { userData, facts }: Seen): string[] {
  const isUnsure =
    userData.incomplete && facts?.merged === null && findings.some(({ rule }) => rule.startsWith('module-'));
  return isUnsure
    ? ["not checked: whether the modules that failed are the image's own, since the merged config was removed"]
    : [];
}

/** `path` is where cloud-init saved the script, or `bootcmd`. */
export function mayIncludeScript(seen: Seen, path: string): boolean {
  const name = posix.basename(path);
  if (path.includes('/scripts/vendor/')) return false;
  if (path.startsWith('/var/lib/cloud/scripts/')) return mayInclude(seen, ({ files }) => files.includes(path));
  return mayInclude(seen, ({ keys }) => !/^(bootcmd|runcmd)$/.test(name) || keys.includes(name));
}
