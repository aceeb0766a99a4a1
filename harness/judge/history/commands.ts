// Every command that ran, with its real arguments, for those who ask what a bootstrap did to the machine.
import { posix } from 'node:path';
import type { Action } from '../../checks/derive/undoing.js';
import { commandOfWords } from '../../shell/command.js';
import type { Invocation } from '../../shell/invocation.js';
import type { Location } from '../../source/location.js';
import type { Site } from '../../trace/flow/graph.js';
import { type Process, withDescendants } from '../../trace/records.js';
import { locationOf, quoteOf, textOf } from '../scripts/command-findings.js';
import type { History } from './history.js';
import { callsBy, placesIn, type ScriptRun } from './runs.js';

export interface RanCommand extends Invocation {
  location: Location;
  /** As it is written. */
  text: string;
  /** The whole pipeline or list that it is in. */
  statement: string;
  /** Its here-documents. */
  input: string;
  /** The files that its redirections write to, as they are written. */
  outputs: { path: string; appends: boolean }[];
  /** The same files, as the shell opened them. */
  opened: string[];
  startedAt: number;
  endedAt: number;
  hasFailed: boolean;
  /** The script tests what it prints. */
  isTested: boolean;
  /** Missing for a builtin. */
  process?: Process;
  /** It runs at every boot. */
  isRepeated: boolean;
}

/** Many judges ask. */
const known = new WeakMap<History['runs'], RanCommand[]>();

/** The user's own, in the order in which they began. One that only starts a script of the user's is left out. */
export function commandsRun(history: History): RanCommand[] {
  const commands = known.get(history.runs) ?? readCommands(history);
  known.set(history.runs, commands);
  return commands;
}

function readCommands({ runs, unitRuns, now }: History): RanCommand[] {
  const commands = [...runs, ...unitRuns].flatMap((root) =>
    placesIn(root).flatMap((place): RanCommand[] => {
      const { command, site, startedAt, endedAt = now, hasFailed, process, event, paths } = place.step;
      if (callsBy(place).some(({ steps }) => steps.length > 0) || (!event && site.node.type !== 'Command')) return [];
      const redirects = 'redirects' in site.node ? site.node.redirects : [];
      const outputs = redirects.flatMap((redirect) =>
        redirect.type === 'Redirect' && /^(&?>>?|>\|)$/.test(redirect.operator) && redirect.target
          ? { path: redirect.target.value, appends: redirect.operator.endsWith('>>') }
          : [],
      );
      const input = redirects.map((redirect) => (redirect.type === 'HereDoc' ? redirect.body.text : '')).join('');
      const written = {
        input,
        location: locationOfInput(site) ?? locationOf(place.step),
        text: quoteOf(place.step),
        statement: textOf(place.step),
        outputs,
        opened: paths.flatMap(({ path, writes }) => (writes ? path : [])),
      };
      const traits = { isTested: site.guards.some(({ isTested }) => isTested), isRepeated: isRepeated(root) };
      return [{ ...command, ...written, ...traits, startedAt, endedAt, hasFailed, process }];
    }),
  );
  return commands.sort((a, b) => a.startedAt - b.startedAt);
}

/** The programs that a command was or started, each with its working folder. */
export function programsUnder({ process }: Pick<RanCommand, 'process'>): (Invocation & { folder: string })[] {
  return (process ? withDescendants(process) : []).flatMap(({ args, folder = '/' }) =>
    args ? { ...commandOfWords(args), folder } : [],
  );
}

/** Its operands, each taken for a path from its working folder. */
export function operandPaths({ args, process }: RanCommand): string[] {
  const operands = process ? args.filter((arg) => /^[^-\0][^\0\n]*$/.test(arg)) : [];
  return operands.map((arg) => posix.resolve(process?.folder ?? '/', arg));
}

/** Where a copy with these operands may have put its files: the last can be a folder. */
export function copiedTo(operands: readonly string[]): string[] {
  const target = operands.at(-1);
  return target ? [target, ...operands.slice(0, -1).map((path) => posix.join(target, posix.basename(path)))] : [];
}

/** Every program of the bootstrap, at the user's line that led to it. Undefined unless all of it was followed. */
export function actionsIn({ traced, gaps }: History, commands: readonly RanCommand[]): Action[] | undefined {
  if (!traced || gaps.losses.length > 0) return undefined;
  return commands.flatMap((command) => {
    const { program, location, outputs } = command;
    const replaced = outputs.filter(({ appends }) => !appends).map(({ path }) => path);
    return [...programsUnder(command), { program, args: replaced }].map((action) => ({ ...action, location }));
  });
}

/** The call that gives a function a here-document says more than the function's `cat`. */
function locationOfInput({ caller }: Site): Location | undefined {
  const hasInput = caller?.node.type === 'Command' && caller.node.redirects.some(({ type }) => type === 'HereDoc');
  return hasInput ? caller.source.locate(caller.node) : undefined;
}

function isRepeated({ name, script, process }: ScriptRun): boolean {
  return (
    process.unit !== undefined ||
    /^(bootcmd|boothook|per-boot)$/.test(script?.kind ?? name) ||
    name.includes('/per-boot/')
  );
}
