// Ties each changed file to what last wrote it, by its time.

import { posix } from 'node:path';
import * as z from 'zod';
import { keysOf } from '../judge/cloud-init/attribution.js';
import { TICK_SECONDS } from '../judge/history/clock.js';
import { copiedTo, operandPaths, programsUnder, type RanCommand } from '../judge/history/commands.js';
import type { Span } from '../judge/history/log.js';
import { findKey, wholeWord } from '../judge/mentions.js';
import { guestSeconds } from '../observe/facts.js';
import { PACKAGES_MODULE } from '../observe/module-names.js';
import { does } from '../shell/programs.js';
import { pathsIn } from '../source/guest-paths.js';
import type { Location } from '../source/location.js';
import { remembering } from '../source/remembering.js';
import { nodeAt } from '../userdata/config-node.js';
import type { Bootstrap } from './audit.js';

const MAX_PATHS = 5000;
/** Limit: targets of `cp -r` and `mv` that the audit searches besides its own folders. */
const MAX_TARGETS = 100;

export const changedFileSchema = z.object({
  path: z.string().startsWith('/').max(4096),
  /** What the user-data calls it, through any links to folders. */
  alias: z.string().max(4096),
  time: guestSeconds,
  mode: z.number(),
  user: z.number(),
  isLink: z.boolean(),
});
type ChangedFile = z.output<typeof changedFileSchema>;

export interface Writer {
  /** `hand`: `write_files`, or a command that was told to write this very file. */
  by: 'hand' | 'module' | 'package' | 'program';
  /** The user's line that led to it, if one did. */
  location?: Location;
  /** The command, or the module. */
  name?: string;
}

export interface Change extends ChangedFile, Writer {
  /** Where the user wrote it, even if something else has since. */
  ownLine?: Location;
}

/** What lets the guest tell the user's changes from the others: when the user-data was at work, and what it names. */
export function hintsAtChanges({ userData, history, commands, lines }: Bootstrap): object {
  const installs = commands.filter(installsPackages);
  const isOwn = ({ module = PACKAGES_MODULE }: Span): boolean =>
    module !== PACKAGES_MODULE &&
    (/^scripts_|^bootcmd/.test(module) ? !history.traced : userData.incomplete || !!findKey(userData, keysOf(module)));
  const scripts = [...history.runs, ...history.unitRuns].map(({ process }) => [
    process.time,
    process.end?.time ?? history.now,
  ]);
  const modules = spansOf(history)
    .filter(isOwn)
    .map(({ start, end = history.now }) => [start, end]);
  const times = [...scripts, ...modules].flatMap(([start = 0, end = 0]) => {
    const gaps = installs.filter(({ startedAt }) => start <= startedAt && startedAt <= end);
    const starts = [start - TICK_SECONDS, ...gaps.map(({ endedAt }) => endedAt - TICK_SECONDS)];
    return starts.map((from, index) => [from, gaps[index]?.startedAt ?? end + TICK_SECONDS]);
  });
  const named = [
    ...userData.files.flatMap(({ path }) => path ?? []),
    ...commands.flatMap(({ opened }) => opened),
    ...commands.filter((command) => does(command, 'writesFiles')).flatMap(pathsWrittenBy),
    ...commands.filter((command) => !installsPackages(command)).flatMap(({ args }) => args.flatMap(pathsIn)),
    ...lines.all.flatMap(({ text }) => pathsIn(text)),
  ];
  const copies = commands
    .filter((command) => does(command, 'keepsTimes'))
    .map(({ program, args, startedAt, endedAt }) => ({
      start: startedAt - TICK_SECONDS,
      end: endedAt + TICK_SECONDS,
      into: program === 'cp' ? args.at(-1)?.match(/^\/.*/)?.[0] : undefined,
    }));
  const targets = commands.filter(copiesFolders).flatMap((command) => operandPaths(command).slice(-1));
  return {
    times,
    copies,
    paths: [...new Set(named)].slice(0, MAX_PATHS),
    targets: [...new Set(targets)].slice(0, MAX_TARGETS),
    lines: lines.all.map(({ text }) => text),
  };
}

function copiesFolders({ program, args }: RanCommand): boolean {
  return program === 'mv' || (program === 'cp' && args.some((arg) => /^-\w*[rRa]|^--(recursive|archive)$/.test(arg)));
}

function pathsWrittenBy(command: RanCommand): string[] {
  const operands = operandPaths(command);
  return does(command, 'copiesFiles') ? copiedTo(operands) : operands;
}

export function explainChange(file: ChangedFile, bootstrap: Bootstrap): Change {
  const writer = writerOf(file, bootstrap);
  const earlier = (): Location | undefined =>
    entryFor(file, bootstrap) ?? bootstrap.commands.findLast((command) => isToldToWrite(command, file.alias))?.location;
  return { ...file, ...writer, ownLine: writer.by === 'hand' ? writer.location : earlier() };
}

export function writerOf(file: Pick<ChangedFile, 'path' | 'alias' | 'time'>, bootstrap: Bootstrap): Writer {
  const { commands, history, userData, lines } = bootstrap;
  const { path, time } = file;
  const wasAtWork = (start: number, end: number): boolean => start - TICK_SECONDS <= time && time <= end + 0.001;
  const modules = spansOf(history).filter(({ start, end = history.now }) => wasAtWork(start, end));
  const entry = modules.some(({ module }) => module?.startsWith('write_files')) && entryFor(file, bootstrap);
  if (entry) return { by: 'hand', location: entry, name: 'write_files' };

  const running = commands.filter(({ startedAt, endedAt }) => wasAtWork(startedAt, endedAt));
  // What is unpacked elsewhere is somebody's program, with whatever files it has.
  const configures = (command: RanCommand): boolean => path.startsWith('/etc/') && does(command, 'keepsTimes');
  const byHand = running.filter((command) => !installsPackages(command) && (writes(command) || configures(command)));
  const namesIt = (command: RanCommand): boolean => namesOf(command).includes(posix.basename(path));
  const ranOut = byHand.filter(({ process }) => process);
  const installer = running.find(installsPackages);
  const hand =
    byHand.findLast((command) => isToldToWrite(command, file.alias)) ??
    byHand.findLast(namesIt) ??
    (installer ? undefined : (ranOut.at(-1) ?? byHand.at(-1)));
  const command =
    hand ?? installer ?? running.findLast(({ process, startedAt }) => process && startedAt <= time + TICK_SECONDS / 2);
  const isNamed = command && command !== installer && namesIt(command);
  if (command)
    return {
      by: hand || isNamed ? 'hand' : installer ? 'package' : 'program',
      location: command.location,
      name: command.text,
    };

  // Several quick modules fit into one tick.
  const logged = modules.length > 1 ? history.boots.flatMap(({ records }) => records) : [];
  const teller = logged.findLast(({ span, text }) => span && modules.includes(span) && text.includes(`to ${path} `));
  const module = (teller?.span ?? modules.at(-1))?.module;
  if (module && !/^scripts_|^bootcmd/.test(module))
    return {
      by: module === PACKAGES_MODULE ? 'package' : 'module',
      location: findKey(userData, keysOf(module)),
      name: module,
    };
  // A script in another language, or one that was not traced.
  const mention = module ? lines.find(wholeWord(file.alias)) : undefined;
  return { by: mention ? 'hand' : 'program', location: mention };
}

function spansOf({ boots }: Bootstrap['history']): Span[] {
  return boots.flatMap(({ spans }) => spans.filter(({ module, skipped }) => module && !skipped));
}

function entryFor({ alias }: Pick<ChangedFile, 'alias'>, { userData }: Bootstrap): Location | undefined {
  return nodeAt(userData.files.findLast(({ path }) => path === alias)?.node, 'path')?.location;
}

/** Itself, or through a script that is not the user's. */
const installsPackages = remembering((command: RanCommand): boolean =>
  [command, ...programsUnder(command)].some((each) => does(each, 'managesPackages', 'managesSnaps')),
);

function writes(command: RanCommand): boolean {
  return (
    command.outputs.some(
      ({ path }) => !path.startsWith('/dev/') && (path.includes('$') || does(command, 'printsText')),
    ) || does(command, 'writesFiles', 'printsText')
  );
}

function namesOf({ args, outputs }: RanCommand): string[] {
  return [...args, ...outputs.map(({ path }) => path)].map((word) => posix.basename(word));
}

export function isToldToWrite(command: RanCommand, path: string): boolean {
  return (
    command.outputs.some((output) => output.path === path) ||
    (does(command, 'writesFiles') &&
      (does(command, 'copiesFiles') ? command.args.at(-1) === path : command.args.includes(path)))
  );
}
