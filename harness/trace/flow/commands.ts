// Lays out a simple command: a program, a builtin, or a call of more code in the same shell.
import type { Command, SyntaxNode } from 'unbash';
import { textOf } from '../../shell/command.js';
import { does } from '../../shell/programs.js';
import { GAP, patternOf } from '../patterns.js';
import { Source } from '../source.js';
import { silenceOf } from '../syntax.js';
import { anyOf, type Exits, type Flow, type Point, type Setting, type Site, type Use, type Way } from './graph.js';
import type { Definition, Library } from './library.js';

// What it costs to suppose each of these without a trace of it. The cheapest way through a script is the one taken.
const BUILTIN_RAN = 0.001;
/** So that `false` or `return 1` is only taken where no other way fits. silent.ts looks at the rest. */
const BUILTIN_GAVE_UP = 0.1;
const UNKNOWN_WAS_A_BUILTIN = 0.3;
const PROGRAM_LEFT_NO_TRACE = 1;
const SHELL_ENDED_UNSEEN = 2;

const MAX_SITES = 30_000;

export interface Context extends Setting {
  /** Of the loops around it in this shell, the innermost last. */
  turns: readonly { break: Point; continue: Point }[];
  returns?: { exits: Exits; use: Use };
  /** The functions and files that are being laid out, so that none is within itself. */
  open?: readonly unknown[];
  /** The shell's count of lines is that of `source`. */
  hasLines: boolean;
  depth: number;
}

export interface Layout {
  flow: Flow;
  library: Library;
  node(node: SyntaxNode, context: Context, exits: Exits): Point;
  script(source: Source, context: Context, exits: Exits): Point;
  shell(context: Context, exits: Exits, lay: (context: Context, exits: Exits) => Point): Point;
  expansions(root: SyntaxNode, context: Context, next: Point, last?: Exits): Point;
}

export function layCommand(layout: Layout, node: Command, outer: Context, exits: Exits): Point {
  const all = node.name ? [node.name, ...node.args].map(patternOf) : [];
  const isPrefixed = /^(command|exec|builtin)$/.test(all[0] ?? '') && !(all[1] ?? '-').startsWith('-');
  const words = all.slice(isPrefixed ? 1 : 0);
  const replacesShell = isPrefixed && all[0] === 'exec';
  const context = { ...outer, silence: silenceOf(node.redirects) ?? outer.silence };
  const own = { ...context, use: replacesShell ? context.shell.use : useOf(words[0], context) };
  const point = laySite(layout, node, words, own, replacesShell ? context.shell.exits : exits);
  const calls =
    isPrefixed || layout.flow.commands.length > MAX_SITES ? [] : layCalls(layout, point.site, context, exits);
  if (calls.length > 0 && point.site.kind === 'builtin') point.ways = [];
  const isTested = does({ program: words[0] ?? '' }, 'tests');
  const around = isTested ? { ...outer, guards: [...outer.guards, { isTolerant: true, isTested: true }] } : outer;
  // An assignment has the status of its last substitution.
  const last = node.name ? undefined : { ok: point, failed: exits.failed };
  // `.` is a command that ran too, since it read a file.
  const entries =
    calls.length > 0 && /^(\.|source)$/.test(words[0] ?? '') ? [{ ...anyOf(...calls), site: point.site }] : calls;
  return layout.expansions(node, around, calls.length > 0 ? anyOf(...entries, point) : point, last);
}

function useOf(name: string | undefined, { returns, shell, use }: Context): Use {
  return name === 'exit' ? shell.use : name === 'return' ? (returns?.use ?? use) : use;
}

export function laySite(
  layout: Layout,
  node: SyntaxNode,
  words: string[],
  context: Context,
  exits: Exits,
): Point & { site: Site } {
  const { source, hasLines } = context;
  const [name] = words;
  const kind =
    name === undefined || does({ program: name }, 'isBuiltin')
      ? 'builtin'
      : name.includes(GAP) && !name.includes('/')
        ? 'unknown'
        : 'program';
  const lines = hasLines ? ([source.lineAt(node.pos), source.lineAt(node.end - 1)] as const) : undefined;
  const site: Site = { ...context, node, words, kind, lines };
  const point = { site, exits, ways: waysPast(site, context, exits) };
  layout.flow.commands.push(point);
  if (name === 'trap' && node.type === 'Command' && node.args[0])
    layout.flow.traps.push({ code: textOf(node.args[0]), site });
  return point;
}

function waysPast({ kind, words: [name, value], node }: Site, context: Context, exits: Exits): Way[] {
  const either = ({ ok, failed }: Exits, cost: number): Way[] => [
    { to: ok, cost },
    { to: failed, cost: cost + BUILTIN_RAN },
  ];
  const succeeds = (to: Point): Way[] => [{ to, cost: BUILTIN_RAN }];
  if (kind !== 'builtin') return either(exits, kind === 'program' ? PROGRAM_LEFT_NO_TRACE : UNKNOWN_WAS_A_BUILTIN);
  const givesUp = /^[1-9]\d*$/.test(value ?? '');
  switch (name) {
    case 'false':
      return [{ to: exits.failed, cost: BUILTIN_GAVE_UP, fails: true }];
    case 'exit':
      return givesUp
        ? [{ to: context.shell.exits.failed, cost: SHELL_ENDED_UNSEEN }]
        : succeeds(context.shell.exits.ok);
    case 'return': {
      const { ok, failed } = context.returns?.exits ?? exits;
      if (givesUp) return [{ to: failed, cost: BUILTIN_GAVE_UP, fails: true }];
      return value === '0' ? succeeds(ok) : either({ ok, failed }, BUILTIN_RAN);
    }
    case 'break':
    case 'continue':
      return succeeds((context.turns.at(-(Number(value) || 1)) ?? context.turns[0])?.[name] ?? exits.ok);
    default: {
      // Any other builtin that fails says so.
      const isSilent = name === undefined ? node.type !== 'Command' : does({ program: name }, 'failsSilently');
      return isSilent ? either(exits, BUILTIN_RAN) : succeeds(exits.ok);
    }
  }
}

/** The ways into the code that this command may run in the same shell. */
function layCalls(layout: Layout, site: Site, context: Context, exits: Exits): Point[] {
  const { library } = layout;
  const [name = '', file] = site.words;
  const isOpen = (code: unknown): boolean => context.open?.includes(code) ?? false;
  const within = (code: unknown): Context => ({
    ...context,
    caller: site,
    open: [...(context.open ?? []), code],
    returns: { exits, use: context.use },
    whole: undefined,
    alsoAt: undefined,
    hasLines: true,
  });
  const filesLike = (pattern?: string): Source[] => library.filesLike(pattern).filter((source) => !isOpen(source));
  if (name === '.' || name === 'source') {
    const entries = filesLike(file).map((source) => layout.script(source, within(source), exits));
    // A name that is a variable can as well be that of another's file.
    return entries.length > 0 && file?.includes(GAP) ? [...entries, anyOf(exits.ok)] : entries;
  }
  if (name === 'eval')
    return isOpen('eval') ? [] : layEval(layout, site, { ...within('eval'), returns: context.returns }, exits);

  const functions = (
    site.kind === 'unknown' ? functionsMeant(site, library) : library.functionsNamed(name, site.position)
  )
    .filter(({ node }) => !isOpen(node))
    .map(({ node, source, isInherited }) =>
      layout.node(node.body, { ...within(node), source, hasLines: !isInherited }, exits),
    );
  // bash runs a script without a `#!` line in a subshell.
  const scripts = site.kind === 'program' ? filesLike(name).filter(({ text }) => !text.startsWith('#!')) : [];
  const run = (source: Source): Point =>
    layout.shell(within(source), exits, (inner, ends) => layout.script(source, inner, ends));
  return [...functions, ...scripts.map(run)];
}

/** For `"$@"`, those that its callers were given. For `$step` elsewhere, any whose name fits. */
function functionsMeant({ words: [name = ''], caller }: Site, library: Library): Definition[] {
  const given: string[] = [];
  for (let at = caller; at; at = at.caller) {
    // One such choice within another would multiply.
    if (at.kind === 'unknown' && !at.caller) return [];
    given.push(...at.words.slice(1));
  }
  const named = [...new Set(given)].flatMap((word) => library.functionsNamed(word));
  const isOpenEnded = caller?.kind !== 'unknown' && given.every((word) => word === GAP);
  return named.length > 0 || !(isOpenEnded || name !== GAP) ? named : library.functionsLike(name);
}

/** What a program printed for `eval` is not the user's code. */
function layEval(layout: Layout, site: Site, context: Context, exits: Exits): Point[] {
  const wordsOf = (of?: Site): string[] => (of?.node.type === 'Command' ? of.node.args.map(textOf) : []);
  const written = wordsOf(site).join(' ');
  if (/^(\$\(|`)/.test(written)) return [];
  const given = wordsOf(site.caller);
  const code = written.replace(
    /^\$\{?([@*1])\}?$/,
    (whole, name) => (name === '1' ? given[0] : given.join(' ')) || whole,
  );
  const from = (code !== written && site.caller) || site;
  const source = new Source(code, () => from.source.locate(from.node));
  const alsoAt = site.lines && ([site.lines[0], site.lines[1] + code.split('\n').length] as const);
  return [layout.script(source, { ...context, hasLines: false, alsoAt }, exits)];
}
