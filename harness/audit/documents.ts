// Is a file that the user wrote the JSON, YAML, TOML or binary key that its name says?
import * as z from 'zod';
import { hasApt2 } from '../distros/apt.js';
import { DISTROS } from '../distros/distros.js';
import { distroOfGuest } from '../judge/image/guest.js';
import { shorten } from '../source/excerpts.js';
import { newFinding } from '../source/finding.js';
import { defineAudit } from './audit.js';

const BINARY_KEY = 'binary key';
const PLACEHOLDER = String.raw`\{\{|\{%|\$\{|<%`;

/** A `dialect` is a sign of a template, or of a laxer format with the same ending. */
const FORMATS = {
  JSON: {
    files: String.raw`\.json$`,
    module: 'json',
    dialect: String.raw`(?m)${PLACEHOLDER}|^\s*(//|/\*)|^\{.*\}\n\{`,
  },
  YAML: { files: String.raw`\.ya?ml$`, module: 'yaml', dialect: PLACEHOLDER },
  TOML: { files: String.raw`\.toml$`, module: 'tomllib', dialect: PLACEHOLDER },
};

export const documents = defineAudit({
  question: 'whether JSON, YAML and TOML files can be read',
  look: 'audit_owners.parse_documents',
  args: ({ commands, history }) => ({
    formats: FORMATS,
    // The guest's own apt may be newer than the cloud's.
    keyFormat: hasApt2(history.cloudImage ?? distroOfGuest(history) ?? { id: '' }) ? BINARY_KEY : null,
    opened: [...new Set(commands.flatMap(({ opened }) => opened))],
    pythonPackages: DISTROS.map(({ pythonPackages }) => pythonPackages),
  }),
  /** Without a reason, the guest's Python has no parser for the format. */
  answer: z.array(
    z.object({ format: z.string(), path: z.string(), reason: z.string().nullable(), line: z.string().nullable() }),
  ),
  findsCauses: true,
  judge: (faults, { changes, lines }) => ({
    findings: faults.flatMap(({ format, path, reason, line }) => {
      const written = changes.find((change) => change.path === path)?.ownLine;
      if (!written || reason === null) return [];
      if (format === BINARY_KEY) {
        const message = `${path} holds a key as text, which the image's apt reads only from a file that ends in .asc`;
        const fix =
          'pass it through `gpg --dearmor`, or end its name in .asc; if only a mock made it text, set `key_format`';
        return newFinding('file-rejected', written, message, { evidence: shorten(reason), fix });
      }
      return newFinding('file-rejected', lines.find(line, written) ?? written, `${path} is not valid ${format}`, {
        evidence: [shorten(reason), ...(line ? [`at: ${shorten(line.trim())}`] : [])].join('\n'),
        fix: 'mend the file, and look at how a shell or a template may have changed its quotes',
      });
    }),
    unchecked: faults
      .filter(({ reason }) => reason === null)
      .map(({ format, path }) => `${path}, since the guest's Python cannot read ${format}`),
  }),
});
