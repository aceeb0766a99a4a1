// What the user-data makes or changes after a step can have started, each with the line that makes it.

import { posix } from 'node:path';
import type { Made } from '../../observe/deployment.js';
import { PACKAGES_MODULE } from '../../observe/module-names.js';
import { does } from '../../shell/programs.js';
import type { Location } from '../../source/location.js';
import { nodeAt } from '../../userdata/config-node.js';
import { withoutSteps } from '../../userdata/steps.js';
import { keysOf } from '../cloud-init/attribution.js';
import { TICK_SECONDS } from '../history/clock.js';
import { commandsRun, copiedTo, operandPaths, programsUnder, type RanCommand } from '../history/commands.js';
import type { History } from '../history/history.js';
import { findKey, findMention, wholeWord } from '../mentions.js';
import type { Act } from './acts.js';

/** How cloud-init logs that it changes a file. */
const WRITES = /^(Writing to|Creating symbolic link|Attempting to remove|Changing the ownership)/;
const LOCAL_PORT = /(?:^|\/\/|@)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::(\d+))?(?:\/|$)/;

export interface Need {
  what: string;
  /** When it was there. */
  time: number;
  madeAt: Location;
  isFromPackage?: boolean;
  /** Set for a file or a folder. */
  path?: string;
  /** The file was there before. */
  isChange?: boolean;
}

export class LateWork {
  readonly #made = new Map<string, Made>();
  readonly #commands: RanCommand[];
  /** The last time at which the user-data held the package manager's lock. */
  readonly lock?: Need;

  constructor(private readonly history: History) {
    for (const made of history.rehearsal?.made ?? []) {
      const [, folder, name] = /^(?:.*\/(s?bin|systemd\/system))\/([^/]+)$/.exec(made.name) ?? [];
      this.#made.set(`${made.kind} ${made.name}`, made);
      if (folder && made.kind === 'path')
        this.#made.set(`${folder.endsWith('bin') ? 'program' : 'unit'} ${name}`, made);
    }
    const began = history.facts?.steps?.map(({ startedAt }) => startedAt) ?? [];
    const firstStep = Math.min(...began);
    this.#commands = commandsRun(history).filter(({ startedAt }) => startedAt < firstStep);
    const key = findKey(history.userData, keysOf(PACKAGES_MODULE));
    const span = history.boots
      .flatMap(({ spans }) => spans)
      .findLast(({ module, skipped }) => module === PACKAGES_MODULE && !skipped);
    const installer = this.#commands.findLast((command) => !command.isRepeated && installs(command));
    const [time, madeAt] = installer ? [installer.endedAt, installer.location] : [span?.end, key];
    this.lock = time && madeAt ? { what: "the package manager's lock", time, madeAt } : undefined;
  }

  /** What of it this act used. */
  neededBy({ command, text, programs, paths, onlyEdits }: Act): Need[] {
    const asksIfThere = does(command, 'tests') && /\s-[ef]\s/.test(text);
    const argsOf = (effect: Parameters<typeof does>[1]): string[] =>
      programs.filter((program) => does(program, effect)).flatMap(({ args }) => args);
    const ports = programs.flatMap(({ args }) => args.flatMap((arg) => portIn(arg) ?? []));
    const names = [
      ...[...programs.map(({ program }) => program), ...argsOf('findsPrograms')].map((name) => `program ${name}`),
      ...argsOf('namesUnits').flatMap((name) => [`unit ${name}`, `unit ${name}.service`]),
      ...argsOf('namesAccounts').flatMap((arg) => arg.split(/[:,=]/).map((name) => `account ${name}`)),
      ...paths.flatMap((path) => this.#nearest(path) ?? []),
      ...ports.map((port) => `port ${port}`),
    ];
    return [
      ...[...new Set(names)].flatMap((name) => this.#needOf(name) ?? []),
      ...[...new Set(asksIfThere ? [] : paths)].flatMap((path) => this.#changeOf(path, onlyEdits) ?? []),
    ];
  }

  /** Only a change that the user-data asks for by name or by a key: packages and logs change much else. */
  #changeOf(path: string, onlyEdits = false): Need | undefined {
    const real = realPathOf(path);
    const { time } = this.#made.get(`change ${real}`) ?? {};
    if (time === undefined || real.startsWith('/var/log/')) return undefined;
    const { userData } = this.history;
    const isIt = (other = ''): boolean => realPathOf(other) === real;
    const change = (madeAt: Location | undefined, isEdit: boolean, at = time): Need | undefined =>
      // Two edits leave the same in either order.
      madeAt && !(isEdit && onlyEdits) ? { what: real, time: at, madeAt, isChange: true } : undefined;
    const writers = this.#commands.filter(
      (command) => !command.isRepeated && !command.hasFailed && filesChangedBy(command, time).some(isIt),
    );
    const replacer = writers.findLast((command) => replaces(command));
    const writer = (onlyEdits && replacer) || writers.at(-1);
    if (writer) return change(writer.location, writer !== replacer, writer.endedAt);
    const entry = userData.files.findLast((file) => file.defer && isIt(file.path));
    if (entry) return change(nodeAt(entry.node, 'path')?.location, entry.append);
    const module = this.#moduleThatChanged(real, time);
    return module && module !== PACKAGES_MODULE ? change(findKey(userData, keysOf(module)), true) : undefined;
  }

  /** Several quick modules fit into one tick, so its log must name the file too. */
  #moduleThatChanged(path: string, time: number): string | undefined {
    const named = wholeWord(path);
    return this.history.boots
      .flatMap(({ records }) => records)
      .findLast(
        ({ span, text }) =>
          span &&
          span.start - TICK_SECONDS <= time &&
          time <= (span.end ?? time) + TICK_SECONDS &&
          WRITES.test(text) &&
          named.test(text),
      )?.span?.module;
  }

  /** The path itself, or the deepest of its folders that is new. */
  #nearest(path: string): string | undefined {
    for (let at = realPathOf(path); at !== '/'; at = posix.dirname(at))
      if (this.#made.has(`path ${at}`)) return `path ${at}`;
    return undefined;
  }

  #needOf(key: string): Need | undefined {
    const made = this.#made.get(key);
    if (!made) return undefined;
    const { boots, userData, now } = this.history;
    const [kind = '', name = ''] = key.split(/ (.*)/s);
    const naming = made.kind === 'account' ? this.#commands.find(({ args }) => args.includes(name)) : undefined;
    const time = naming?.endedAt ?? made.time;
    const covers = (start: number, end: number): boolean => start - TICK_SECONDS <= time && time <= end + TICK_SECONDS;
    const running = this.#commands.filter(({ startedAt, endedAt }) => covers(startedAt, endedAt));
    const command =
      naming ??
      running.findLast(({ text }) => text.includes(posix.basename(name))) ??
      running.findLast(({ process }) => process);
    const module = boots
      .flatMap(({ spans }) => spans)
      .findLast(
        ({ module, start, end = now }) => module && !module.startsWith('scripts_') && covers(start, end),
      )?.module;
    const madeAt =
      command?.location ??
      (module ? findKey(userData, keysOf(module)) : undefined) ??
      findMention(withoutSteps(userData), wholeWord(name));
    const what = kind === 'path' ? name : `the ${kind === 'port' ? 'server on port' : kind} ${name}`;
    const isFromPackage = command ? installs(command) : module === PACKAGES_MODULE;
    return madeAt && { what, time, madeAt, isFromPackage, path: kind === 'path' ? name : undefined };
  }
}

function realPathOf(path: string): string {
  return posix.normalize(path.replace(/^\/(s?bin|lib)\//, '/usr$&').replace(/^\/var\/run\//, '/run/'));
}

/** Of a program that is not known, those that it named while it was at work at `time`. */
function filesChangedBy(command: RanCommand, time: number): string[] {
  const { opened, startedAt, endedAt } = command;
  const operands = operandPaths(command);
  if (does(command, 'copiesFiles')) return [...opened, ...copiedTo(operands)];
  const wasAtWork = startedAt - TICK_SECONDS <= time && time <= endedAt && !does(command, 'asks', 'printsText');
  return [...opened, ...(wasAtWork || does(command, 'writesFiles', 'editsFiles') ? operands : [])];
}

function replaces(command: RanCommand): boolean {
  const overwrites = command.opened.length > 0 && !command.outputs.some(({ appends }) => appends);
  return !does(command, 'editsFiles') && (overwrites || does(command, 'writesFiles', 'fetches'));
}

function installs(command: RanCommand): boolean {
  return [command, ...programsUnder(command)].some((each) => does(each, 'managesPackages') && !does(each, 'asks'));
}

function portIn(word: string): string | undefined {
  const [isLocal, port] = LOCAL_PORT.exec(word) ?? [];
  return isLocal && (port ?? (word.startsWith('https:') ? '443' : '80'));
}
