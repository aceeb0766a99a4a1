// cron has no command that checks its system tables, and says what it drops only in its log, if at all.
import { posix } from 'node:path';
import * as z from 'zod';
import { parseShell } from '../shell/parse.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, newFinding } from '../source/finding.js';
import { defineAudit, type Machine } from './audit.js';
import type { Change } from './changes.js';
import { SPARE_COPY } from './owners.js';

const TABLE = String.raw`^/etc/(crontab|cron\.d/[\w-]+)$|^/var/spool/cron/crontabs/`;
const RUN_AS_IT_IS = /^\/etc\/cron\.(hourly|daily|weekly|monthly)\/[\w-]+$/;
const NICKNAME = /^@(reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const FIELDS = [
  { name: 'minute', least: 0, most: 59 },
  { name: 'hour', least: 0, most: 23 },
  { name: 'day', least: 1, most: 31 },
  { name: 'month', least: 1, most: 12, words: /^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i },
  { name: 'weekday', least: 0, most: 7, words: /^(sun|mon|tue|wed|thu|fri|sat)/i },
];
const MAX_LINES = 500;
const LONGEST_LINE = 2000;

interface Fault {
  why: string;
  fix: string;
}

const factsSchema = z.object({
  tables: z.record(z.string(), z.string()),
  users: z.array(z.string()),
  /** The paths in the tables that are no programs. */
  unrunnable: z.array(z.string()),
  /** By table: programs that its jobs call by name, and will not find. */
  offPath: z.record(z.string(), z.array(z.string())),
});
type Facts = z.output<typeof factsSchema>;

export const cron = defineAudit({
  question: 'whether cron accepts its tables',
  look: 'audit_files.read_cron',
  args: () => TABLE,
  answer: factsSchema,
  findsCauses: true,
  judge: (facts, machine) => ({
    findings: machine.changes
      .filter(({ ownLine, path }) => ownLine && !SPARE_COPY.test(path))
      .flatMap((change) => judgeFile(change, facts, machine)),
  }),
});

function judgeFile(change: Change, facts: Facts, { lines }: Machine): Finding[] {
  const { path, ownLine, mode, isLink } = change;
  const table = facts.tables[path];
  const report = ({ why, fix }: Fault, line?: string): Finding =>
    newFinding(
      'file-rejected',
      lines.find(line, ownLine) ?? ownLine,
      `cron does not run ${line ? 'this line of ' : ''}${path}: ${why}`,
      { fix, evidence: line && shorten(line) },
    );
  if (RUN_AS_IT_IS.test(path) && !isLink && !(mode & 0o100))
    return [report({ why: 'it is not executable', fix: 'give it mode 0755' })];
  if (table === undefined) return [];
  const isSystems = path.startsWith('/etc/');
  const fileFault = isSystems ? faultOfFile(change, table) : undefined;
  const entries = table.split('\n', MAX_LINES).map((line) => line.slice(0, LONGEST_LINE).trim());
  const lineFaults = entries
    .filter((line) => line && !/^#|^[\w"']+\s*=/.test(line))
    .flatMap((line) => {
      const fault = faultOfLine(line, isSystems ? facts.users : undefined, facts.unrunnable);
      return fault ? report(fault, line) : [];
    });
  const notFound = (facts.offPath[path] ?? []).map((program) => ({
    why: `a job calls \`${posix.basename(program)}\`, which is not on cron's PATH`,
    fix: `write ${program}, or set PATH at the top of the table`,
  }));
  return [...[...(fileFault ? [fileFault] : []), ...notFound].map((fault) => report(fault)), ...lineFaults];
}

function faultOfFile({ mode, user, isLink }: Change, table: string): Fault | undefined {
  if (!isLink && (user !== 0 || mode & 0o022))
    return { why: 'someone other than root can write to it', fix: 'give it to root, with mode 0644' };
  if (/(^|\n)\s*[^#\s][^\n]*$/.test(table.slice(-LONGEST_LINE)))
    return { why: 'its last line does not end in a newline', fix: 'end it with a newline, as a `|` block does' };
  return undefined;
}

/** `users` is given for a table that has a column for them. */
function faultOfLine(line: string, users: string[] | undefined, unrunnable: string[]): Fault | undefined {
  const words = line.replace(/^-/, '').split(/\s+/);
  const times = words.splice(0, line.startsWith('@') ? 1 : FIELDS.length);
  const wrong = line.startsWith('@')
    ? !NICKNAME.test(times[0] ?? '') && 'time'
    : FIELDS.find((field, index) => !isTime(times[index] ?? '', field))?.name;
  if (wrong)
    return { why: `its ${wrong} is not valid`, fix: 'begin it with five fields: minute, hour, day, month and weekday' };
  const user = users && words.shift();
  if (users && (!users.includes(user ?? '') || words.length === 0))
    return {
      why: `\`${shorten(user ?? '', 80)}\` stands where the user must, and is none`,
      fix: 'put a user, such as `root`, between the time and the command',
    };
  if (unrunnable.includes(words[0] ?? ''))
    return { why: `${words[0]} is missing or not executable`, fix: 'write it, with mode 0755' };
  // What follows a `%` is the command's input, which some mean.
  const [command = '', input] = words.join(' ').split(/(?<!\\)%/);
  const isCut =
    input !== undefined &&
    (/\+\S*$/.test(command) || (parseShell(command).error && !parseShell(words.join(' ')).error));
  return isCut ? { why: 'it ends the command at the first `%`', fix: 'write each `%` as `\\%`' } : undefined;
}

function isTime(field: string, { least, most, words }: (typeof FIELDS)[number]): boolean {
  const isValue = (value: string): boolean =>
    /^\d+$/.test(value) ? least <= Number(value) && Number(value) <= most : Boolean(words?.test(value));
  return field.split(',').every((part) => {
    const [range = '', step = '1'] = part.split('/');
    return /^[1-9]\d*$/.test(step) && (range === '*' || range.split('-').every(isValue));
  });
}
