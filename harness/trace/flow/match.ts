// How well something that a shell did fits a command of its script. 0 is a perfect fit.
import { posix } from 'node:path';
import { does } from '../../shell/programs.js';
import { fits } from '../../source/fits.js';
import { remembering } from '../../source/remembering.js';
import type { ShellEvent } from '../events.js';
import { GAP, literalsOf } from '../patterns.js';
import type { Lines, Site } from './graph.js';

export const NO_FIT = Number.POSITIVE_INFINITY;
const LEFT_OUT = '...';
const OTHER_LINE = 1.5;
const NEARBY_LINE = 0.2;
const UNKNOWN_LINE = 0.3;
const OTHER_ARGUMENTS = 1.2;
const VAGUE = 0.4;
/** Small, since it only chooses between the calls of one function. */
const OTHER_CALL = 0.05;
/** A pattern with fewer known characters fits too much to go by. */
const FEWEST_KNOWN = 4;
/** A script's interpreter, and an option for that, come before its own name. */
const MAX_BEFORE_NAME = 3;

export function costOf(event: ShellEvent, site: Site): number {
  const line = lineCost(event.line, site);
  const [name = '', value] = site.words;
  switch (event.kind) {
    case 'program': {
      const args = event.process?.args ?? [];
      const cost = site.kind === 'builtin' ? NO_FIT : programCost(args, site, line);
      return cost === NO_FIT ? cost : cost + callCost(args.join(' '), site);
    }
    case 'print':
      if (site.kind === 'program' || line === OTHER_LINE) return NO_FIT;
      return line + (does({ program: name }, 'prints') ? 0 : NEARBY_LINE) + callCost(event.output, site);
    case 'complaint': {
      const said = event.output.slice(event.output.search(/\d: /));
      if (said.includes(`: ${name}: `)) return line;
      const isNamed = site.words.some((word) =>
        literalsOf(word).some((text) => text.length > 1 && said.includes(text)),
      );
      return line === OTHER_LINE ? NO_FIT : line + (isNamed ? NEARBY_LINE : 2 * VAGUE) + callCost(said, site);
    }
    case 'end': {
      if (site.kind !== 'builtin' || site.shell.isTop !== (event.shells.length === 1)) return NO_FIT;
      const call = callCost(event.shells.at(-1)?.end?.output?.slice(-300) ?? '', site);
      if (name !== 'exit' && name !== 'return')
        return site.node.type !== 'Redirected' && (!name || does({ program: name }, 'failsSilently'))
          ? line + NEARBY_LINE + call
          : NO_FIT;
      return /^\d+$/.test(value ?? '') && Number(value) % 256 !== event.status ? NO_FIT : line + call;
    }
    default:
      return NO_FIT;
  }
}

function lineCost(line: number | undefined, { lines, alsoAt }: Site): number {
  if (line === undefined || !(lines ?? alsoAt)) return UNKNOWN_LINE;
  const isIn = (range?: Lines): boolean => range !== undefined && range[0] <= line && line <= range[1];
  return isIn(lines) ? 0 : isIn(alsoAt) ? NEARBY_LINE : OTHER_LINE;
}

/** What is known of a site's program, of its whole command, and of the words that its function was called with. */
const knownAt = remembering(({ words: [name = '', ...rest], kind, caller }: Site) => {
  const literals = literalsOf([kind === 'unknown' ? name : posix.basename(name), ...rest].join(' '));
  let call = caller;
  while (call?.caller && call.words.slice(1).every((word) => word === GAP)) call = call.caller;
  return {
    program: literalsOf(posix.basename(name)),
    literals,
    isVague: literals.join('').length < FEWEST_KNOWN && literals[0] === '',
    given: call?.words.slice(1).flatMap(literalsOf).filter(Boolean) ?? [],
  };
});

function programCost(args: readonly string[], site: Site, line: number): number {
  const { kind, caller } = site;
  const { program, literals, isVague } = knownAt(site);
  const readings = readingsOf(args);
  if (isVague) {
    // For `"$@"`, a call that spells out all its words has the program among them.
    const given = caller?.words.slice(1).join(' ') ?? GAP;
    const isOthers = given !== '' && !given.includes(GAP) && !readings.some(([first = '']) => given.includes(first));
    return line === OTHER_LINE ? NO_FIT : line + VAGUE + (isOthers ? OTHER_ARGUMENTS : 0);
  }
  if (readings.some((reading) => fits(reading.join(' '), literals))) return line;
  if (!readings.some(([first = '']) => fits(first, program))) return NO_FIT;
  if (args.at(-1) === LEFT_OUT) return line + VAGUE;
  return line === OTHER_LINE || kind === 'unknown' ? NO_FIT : line + OTHER_ARGUMENTS;
}

/** The arguments as the shell may have given them, with the program's name alone. */
const readingsOf = remembering((args: readonly string[]): string[][] =>
  args.slice(0, MAX_BEFORE_NAME).map((first, index) => [posix.basename(first), ...args.slice(index + 1)]),
);

/** The arguments that the shell gave, without the interpreter that the kernel puts before a script. */
export function argumentsGiven(args: readonly string[], site: Site): readonly string[] {
  const { program } = knownAt(site);
  const index = readingsOf(args).findIndex(([first = '']) => fits(first, program));
  return args.slice(Math.max(0, index));
}

/** Less, the more of the words that its function was called with are in this text. */
function callCost(text: string, site: Site): number {
  const { given } = knownAt(site);
  return given.length === 0
    ? OTHER_CALL / 2
    : (OTHER_CALL * given.filter((word) => !text.includes(word)).length) / given.length;
}
