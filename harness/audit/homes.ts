// Can people write to their own home folders, and to those in which programs keep their state?
import * as z from 'zod';
import { guestSeconds } from '../observe/facts.js';
import { newFinding } from '../source/finding.js';
import { defineAudit } from './audit.js';
import { writerOf } from './changes.js';

export const homes = defineAudit({
  question: 'whether people own their home folders',
  look: 'audit_files.find_closed_folders',
  answer: z.array(z.object({ account: z.string(), path: z.string().max(4096), time: guestSeconds })),
  judge(folders, machine) {
    const { changes, lines } = machine;
    // sshd insists that root owns a folder to which it confines someone.
    if (lines.find(/ChrootDirectory/i)) return { findings: [] };
    const topmost = folders.filter(({ path }) => !folders.some((other) => path.startsWith(`${other.path}/`)));
    const findings = topmost.flatMap(({ account, path, time }) => {
      const inside = changes.find((change) => change.path.startsWith(`${path}/`) && change.ownLine)?.ownLine;
      const at = lines.find(path) ?? inside ?? writerOf({ path, alias: path, time }, machine).location;
      if (!at) return [];
      return newFinding('home-not-owned', at, `${path} belongs to root, so ${account} cannot write to it`, {
        fix: `make it as ${account}, or run \`chown -R ${account}: ${path}\` afterwards; in write_files use \`owner\` with \`defer: true\``,
      });
    });
    return { findings };
  },
});
