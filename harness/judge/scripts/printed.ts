// Where nobody watched the commands, only what they printed can tell which of them failed.
import { posix } from 'node:path';
import { packageOutput } from '../../distros/distros.js';
import { type Command, parseCommands, programOf, redirectsOf } from '../../shell/command.js';
import { does } from '../../shell/programs.js';
import { shorten } from '../../source/excerpts.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { isSamePlace, type Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import type { UserData } from '../../userdata/model.js';
import { isShellScript, type Script } from '../../userdata/scripts.js';
import type { History } from '../history/history.js';
import { causeIn } from '../known-errors.js';
import { wholeWord } from '../mentions.js';
import { MAY_FAIL } from './command-findings.js';

const MAX_COMPLAINTS = 200;
const MAX_COMMANDS = 2000;
const MAX_TOLD = 10;
const SHORTEST_NAME = 3;
/** A shell names the script and the line, as does Python. */
const BY_LINE = /^(\S+): (?:line )?(\d+): (?!warning: )(.*)|^ *File "(\S+)", line (\d+)/;
const BY_PROGRAM = /^(?:\/\S*\/)?([\w.+-]+)(?:\[\d+\])?: /;
const MARKED = /^(fatal|error|E|Err)\b ?[:[]|^(Failed to|Job for|Unable to) /i;
const FAILS =
  /\b(can(not|'t| not)|could(n't| not)|unable to|failed|error|invalid|no such|not found|denied|not permitted|not exist|unrecognized|unknown|missing|refused)\b|^\w+: \(\d+\) /i;
const ONLY_WARNS = /\b(warning|notice|ignoring|retrying)\b|\.py\[[A-Z]+\]: /i;
const BOOTCMD = /\/tmp\w+\.sh$/;
/** The shell's own script, and not the text of an `eval`. dash may name the script twice. */
const CANNOT_READ_ON =
  /^(\/var\/lib\/cloud\/\S+): (?:line )?\d+: (?:\1: )?(?:Syntax error: |syntax error(?: near|: unexpected end))/;
const PACKAGE_TROUBLE = packageOutput('trouble');

/** One line of the output that tells of a failure. */
export interface Complaint {
  said: string;
  /** As the shell names them. */
  path?: string;
  line?: number;
  script?: Script;
  command?: Command;
  location?: Location;
  /** No other command can have printed it. */
  isSure: boolean;
}

interface Written {
  script: Script;
  command: Command;
}

export function complaintsIn(output: string, userData: UserData): Complaint[] {
  const lines = [...new Set(output.split('\n').map((line) => line.trimEnd().split('\r').at(-1) ?? ''))];
  const troubles = lines.filter(
    (line) =>
      BY_LINE.test(line) ||
      ((MARKED.test(line) || (BY_PROGRAM.test(line) && FAILS.test(line))) && !ONLY_WARNS.test(line)),
  );
  const written = troubles.length > 0 ? commandsOf(userData) : [];
  return troubles.slice(-MAX_COMPLAINTS).flatMap((said) => byLine(said, written, userData) ?? byWords(said, written));
}

export function commandsOf({ scripts }: UserData): Written[] {
  return scripts
    .filter(isShellScript)
    .flatMap((script) =>
      [...parseCommands(new MappedText(script.code, script.text.spans))].map((command) => ({ script, command })),
    )
    .slice(0, MAX_COMMANDS);
}

function byLine(said: string, written: readonly Written[], { scripts }: UserData): Complaint | undefined {
  const [path, number] = BY_LINE.exec(said)?.slice(1).filter(Boolean) ?? [];
  if (!path) return undefined;
  const name = BOOTCMD.test(path) && !path.includes('/scripts/') ? 'bootcmd' : posix.basename(path);
  const isSaved = name === 'bootcmd' || (path.startsWith('/var/lib/cloud/') && !path.includes('/vendor/'));
  const script =
    scripts.findLast((each) => each.name === path) ??
    scripts.findLast(
      (each) => (each.kind === 'file' ? !path.startsWith('/') : isSaved) && posix.basename(each.name) === name,
    );
  const line = Number(number);
  const location = script?.text.locateLine(line);
  const there = written.filter(
    (each) => each.script === script && location && isSamePlace(each.command.location ?? {}, location),
  );
  const { command } =
    there.find((each) => wholeWord(each.command.program).test(said.slice(path.length))) ?? there[0] ?? {};
  // Jinja may have moved the lines.
  return { said, path, line, script, command, location, isSure: script !== undefined && !script.jinja };
}

/** The command whose program printed it, or whose arguments it names. */
function byWords(said: string, written: readonly Written[]): Complaint {
  const program = said.startsWith('fatal: ') ? 'git' : MARKED.test(said) ? undefined : BY_PROGRAM.exec(said)?.[1];
  const isOfPackages = PACKAGE_TROUBLE.test(said);
  const mayPrint = ({ command }: Written): boolean => {
    if (does(command, 'managesPackages') && isOfPackages) return true;
    return program
      ? command.program === program
      : !isOfPackages && !does(command, 'runsNoCode', 'isBuiltin', 'managesPackages');
  };
  const [best, next] = written
    .filter(mayPrint)
    .map((each) => ({ ...each, weight: weightOf(each.command, said) }))
    .sort((a, b) => b.weight - a.weight || Number(isTested(a.command)) - Number(isTested(b.command)));
  const isOwn = program !== undefined || isOfPackages;
  if (!best || (best.weight === 0 && (next || !isOwn))) return { said, isSure: false };
  const { script, command, weight } = best;
  const isSure = weight > (next?.weight ?? 0) && (isOwn || does(command, 'namesUnits'));
  return { said, script, command, location: command.location, isSure };
}

/** How much of its arguments a complaint quotes. Of a URL that is the host. */
function weightOf({ operands, program }: Command, said: string): number {
  const hasVerb = does({ program }, 'managesPackages', 'namesUnits');
  const names = operands.slice(hasVerb ? 1 : 0).map((word) => /^\w+:\/\/(?:[^/@]*@)?([^/:]+)/.exec(word)?.[1] ?? word);
  return names
    .filter((name) => name.length >= SHORTEST_NAME && said.includes(name) && wholeWord(name).test(said))
    .reduce((sum, { length }) => sum + length, 0);
}

/** The failures that a script went on from. `known` are the findings for the scripts that cloud-init saw fail. */
export function explainPrinted({ isUnwatched, facts, userData }: History, known: readonly Finding[]): Finding[] {
  if (!isUnwatched) return [];
  const told = [...known];
  const shapes = shapeOf(facts?.output ?? '');
  for (const complaint of complaintsIn(facts?.output ?? '', userData)) {
    const { said, location } = complaint;
    const isTold = told.some((finding) =>
      location ? isSamePlace(finding, location) : finding.evidence?.includes(said),
    );
    if (isTold || hadTriesLeft(complaint, shapes)) continue;
    const finding =
      unreadable(complaint, userData) ?? (location ? atItsLine(complaint) : unplaced(complaint, userData));
    if (finding) told.push(finding);
  }
  return told.slice(known.length, known.length + MAX_TOLD);
}

/** A program that said the same again was trying again. If it fell silent before its last try, one of them worked. */
function hadTriesLeft({ said, command, isSure }: Complaint, shapes: string): boolean {
  const args = command?.args.join(' ') ?? '';
  const tries = Number(/--(?:retry|tries)[= ](\d+)/.exec(args)?.[1] ?? 0);
  if (tries === 0 || args.includes('--retry-max-time') || !isSure) return false;
  const times = shapes.split(shapeOf(said)).length - 1;
  return times > 1 && times < tries;
}

/** Without the times that differ from one try to the next. */
function shapeOf(text: string): string {
  return text.replace(/\d+ m\w*/g, '');
}

/** No script goes on from this, or means it. */
function unreadable({ said, path = '', line, location }: Complaint, { payload }: UserData): Finding | undefined {
  if (!CANNOT_READ_ON.test(said)) return undefined;
  const cause = causeIn(said);
  const message = `the shell could not read ${posix.basename(path)} from its line ${line} on, so the rest did not run${cause ? `: ${cause.why}` : ''}`;
  return newFinding('script-syntax-error', location ?? payload.origin, message, { evidence: said, fix: cause?.fix });
}

function atItsLine({ said, script, command, location, isSure }: Complaint): Finding | undefined {
  if (command && isTested(command)) return undefined;
  const redirects = command ? redirectsOf(command).flatMap(({ operator, target }) => [operator, target]) : [];
  const text = command && shorten([command.path, ...command.args, ...redirects].join(' ').split('\n')[0] ?? '', 200);
  const what = text ? `\`${text}\`` : 'this line';
  const cause = causeIn(said);
  const why = cause ? `: ${cause.why}` : '';
  if (!isSure || !command || mayBeMeant(command) || script?.code.includes('$?')) {
    const message = `${what} seems to have printed an error${why}\nthe logs do not have its status, and it may be meant`;
    return newFinding('command-printed-error', location, message, { evidence: said, fix: cause?.fix });
  }
  return newFinding('command-failed', location, `${what} failed, by what it printed${why}`, {
    subject: { kind: 'command', text: text ?? '' },
    evidence: said,
    fix: cause?.fix ?? MAY_FAIL,
  });
}

/** A loop may try it again, a function's caller may allow for it, and there may have been nothing left to do. */
function mayBeMeant(command: Command): boolean {
  const retries = command.wrappers.includes('retry') || command.args.some((arg) => /^--(retry|tries)/.test(arg));
  return command.conditional || retries || does(command, 'cleansUp', 'mayDoNothing', 'addsGroup');
}

/** Where the user-data is not known, or has it somewhere else, as in a script that it downloads. */
function unplaced({ said, path, line }: Complaint, { incomplete, payload }: UserData): Finding | undefined {
  const cause = causeIn(said);
  const program = BY_PROGRAM.exec(said)?.[1] ?? '';
  const isOfScript = path?.startsWith('/var/lib/cloud/');
  // Packages' own scripts print harmless errors, but hardly through the plain tools.
  const isPlain =
    incomplete &&
    (/^(E|fatal): /.test(said) || (does({ program }, 'runsNoCode', 'onlyMovesData') && !does({ program }, 'asks')));
  if (!isOfScript && !isPlain && !cause) return undefined;
  const what =
    path && isOfScript
      ? `line ${line} of the script ${posix.basename(path)}`
      : program && !MARKED.test(said)
        ? `\`${program}\``
        : 'a command';
  const message = `${what} printed an error${cause ? `: ${cause.why}` : ''}`;
  return newFinding('command-printed-error', payload.origin, message, { evidence: said, fix: cause?.fix });
}

/** As with `|| true`, so that no script ends of it. */
export function isForgiven({ ancestors }: Command): boolean {
  const fallbacks = ancestors.flatMap((outer) =>
    outer.type === 'AndOr' && outer.operators.at(-1) === '||' ? outer.commands.slice(-1) : [],
  );
  return fallbacks.some((node) => /^(true|:|echo)$/.test(programOf(node) ?? ''));
}

/** The script looks at its status. */
function isTested(command: Command): boolean {
  const { node, ancestors } = command;
  const tests = (operator: string): boolean => operator === '||' || does(command, 'asks');
  return ancestors.some((outer) =>
    outer.type === 'AndOr'
      ? outer.operators.some((operator, index) => tests(operator) && node.pos < (outer.commands[index]?.end ?? 0))
      : 'clause' in outer && node.pos < outer.clause.end,
  );
}
