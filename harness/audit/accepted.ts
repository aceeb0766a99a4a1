// Does the program that owns a changed file accept it, and read it at all?
import { posix } from 'node:path';
import * as z from 'zod';
import type { Owner } from '../distros/owner.js';
import { kernelNeedOf } from '../judge/machine/needs-vm.js';
import { wholeWord } from '../judge/mentions.js';
import { does } from '../shell/programs.js';
import { clip, excerpt } from '../source/excerpts.js';
import { type Finding, newFinding } from '../source/finding.js';
import { pathsIn } from '../source/guest-paths.js';
import { defineAudit, type Machine } from './audit.js';
import { OWNERS, SPARE_COPY } from './owners.js';

const answerSchema = z.object({
  owner: z.int(),
  command: z.string(),
  paths: z.array(z.string()),
  status: z.int(),
  /** It says the same without the user's files. */
  isTheImages: z.boolean().optional(),
  /** Each line, with the changed file and the line of that file that it names. */
  said: z.array(
    z.object({ text: z.string().transform(clip), path: z.string().optional(), line: z.string().nullish() }),
  ),
  unread: z.array(z.string()).default([]),
});
type OwnersAnswer = z.output<typeof answerSchema>;
type Said = OwnersAnswer['said'][number];

export const accepted = defineAudit({
  question: 'whether the owners of the changed files accept them',
  look: 'audit_owners.ask',
  args: () =>
    OWNERS.flatMap(({ files, command, ownRun = false, lists, errors, warnings }, id) =>
      command && files
        ? {
            id,
            files: files.source.replace('(?<', '(?P<'),
            command: command.split(' '),
            ownRun,
            lists: lists?.source,
            errors: errors?.source,
            warnings: warnings?.source,
          }
        : [],
    ),
  answer: z.array(answerSchema),
  findsCauses: true,
  judge(answers, machine) {
    const verdicts = answers.flatMap((answer) => {
      const owner = OWNERS[answer.owner];
      return owner && !answer.isTheImages
        ? [...refusal(owner, answer, machine), ...unread(owner, answer, machine)]
        : [];
    });
    return { findings: [...verdicts, ...passedOver(machine)] };
  },
});

function refusal(owner: Owner, answer: OwnersAnswer, { changes, lines, known, history }: Machine): Finding[] {
  const own = changes.filter(
    ({ path, by, ownLine, location }) => answer.paths.includes(path) && (ownLine ?? (by === 'module' && location)),
  );
  const subject = answer.command.split(' ').at(-1) ?? '';
  // An owner whose status says nothing may also speak of files that nobody changed.
  const isOwn = ({ text, path }: Said): boolean =>
    !owner.errors ||
    path !== undefined ||
    text.includes(subject) ||
    own.some((file) => text.includes(`${posix.basename(file.path)}:`)) ||
    pathsIn(text).some((named) => lines.find(`${posix.dirname(named)}/`));
  const matching = (pattern?: RegExp): Said[] => answer.said.filter((line) => pattern?.test(line.text) && isOwn(line));
  const errors = matching(owner.errors ?? (answer.status === 0 ? undefined : /./));
  const said = errors.length > 0 ? errors : matching(owner.warnings);
  const named = said.find(({ path }) => path);
  const change = changes.find(({ path }) => path === named?.path) ?? own.toSorted((a, b) => b.time - a.time)[0];
  const output = excerpt(said.map(({ text }) => text).join('\n'));
  if (!change || own.length === 0 || said.length === 0) return [];

  const isTold = ({ subject: about, evidence = '' }: Finding): boolean =>
    (about?.kind === 'unit' && about.name === subject) ||
    evidence.includes(subject.includes('.') ? subject : change.path);
  if (known.some(isTold) || (history.kind === 'container' && kernelNeedOf(output))) return [];
  const near = change.ownLine ?? change.location;
  const at = lines.find(named?.line ?? pathsIn(output).find((path) => !answer.paths.includes(path)), near) ?? near;
  const details = { evidence: `${answer.command}:\n${output}`, fix: `mend what \`${answer.command}\` names` };
  return [
    errors.length > 0
      ? newFinding('file-rejected', at, `${owner.name} does not accept ${change.path}`, details)
      : newFinding('setting-ignored', at, `${owner.name} passes over a part of ${change.path}`, details),
  ];
}

function unread(owner: Owner, answer: OwnersAnswer, { changes }: Machine): Finding[] {
  // A copy of it may be read in its place.
  const read = answer.paths.filter((path) => !answer.unread.includes(path)).map((path) => posix.basename(path));
  return changes
    .filter(({ path, by }) => by === 'hand' && answer.unread.includes(path))
    .filter(({ path }) => !SPARE_COPY.test(path) && !read.includes(posix.basename(path)))
    .map(({ path, location }) =>
      newFinding('file-not-read', location, `${owner.name} does not read ${path}`, {
        severity: 'warning',
        evidence: `\`${answer.command}\` does not list it`,
        fix: 'enable it with a link, or include it from a file that is read',
      }),
    );
}

/** Files in a folder of drop-ins whose name their owner does not take. */
function passedOver({ changes, commands, lines }: Machine): Finding[] {
  return changes.flatMap(({ path, ownLine, time }) => {
    const { name, dropIns } = OWNERS.find((owner) => owner.dropIns?.folder.test(posix.dirname(path))) ?? {};
    if (!dropIns || !ownLine || SPARE_COPY.test(path)) return [];
    const { endings } = dropIns;
    if (endings.length > 0 ? endings.some((ending) => path.endsWith(ending)) : !posix.basename(path).includes('.'))
      return [];
    const isUsedOtherwise =
      lines.find(new RegExp(`^(include|source|\\.) .*${wholeWord(posix.basename(path)).source}`, 'i')) ??
      commands.find(
        (command) =>
          command.startedAt > time &&
          command.args.includes(path) &&
          !does(command, 'writesFiles', 'runsNoCode') &&
          command.program !== 'visudo',
      );
    return newFinding('file-not-read', ownLine, `${name} does not read ${path}, because of its name`, {
      severity: isUsedOtherwise ? 'warning' : 'error',
      fix: endings.length > 0 ? `give it the ending ${endings.join(' or ')}` : 'give it a name without a dot',
    });
  });
}
