// Lays out lists, conditions, loops and pipelines, from the last command back to the first.
import { type AndOr, forEachChild, type Pipeline, type Statement, type SyntaxNode } from 'unbash';
import { commandsIn, programOf, readCommand } from '../../shell/command.js';
import { does } from '../../shell/programs.js';
import type { Source } from '../source.js';
import { isNegated, openingOf, silenceOf, variablesIn, variablesSetBy, variablesTestedIn } from '../syntax.js';
import { type Context, type Layout, layCommand, laySite } from './commands.js';
import { anyOf, bothTo, type Exits, type Flow, type Guard, type Point, type Position } from './graph.js';
import type { Library } from './library.js';

/** With `pipefail`, which only the text shows, an earlier command can fail the pipeline. */
const PIPEFAIL_COST = 0.2;
const MAX_NESTING = 200;
/** How far on a test of a variable still counts as a look at the command that set it. */
const STATEMENTS_TO_TEST = 5;

/** The ways through one script, or through any run of several, as for the handlers of traps. */
export function buildFlow(sources: readonly Source[], library: Library, repeats = false): Flow {
  const finish = anyOf();
  const flow: Flow = { start: anyOf(...(repeats ? [finish] : [])), finish, commands: [], traps: [] };
  const builder = new Builder(flow, library);
  for (const source of sources) {
    const context = { source, guards: [], loops: [], use: {}, turns: [], depth: 0, hasLines: !repeats };
    const lay = (inner: Context, exits: Exits): Point => builder.script(source, inner, exits);
    flow.start.ways.push({ to: builder.shell(context, bothTo(repeats ? flow.start : finish), lay, true), cost: 0 });
  }
  return flow;
}

type Lay = (context: Context, exits: Exits) => Point;

class Builder implements Layout {
  constructor(
    readonly flow: Flow,
    readonly library: Library,
  ) {}

  script(source: Source, context: Context, exits: Exits): Point {
    return this.#list(source.tree.commands, { ...context, source }, exits);
  }

  shell(context: Omit<Context, 'shell'>, exits: Exits, lay: Lay, isTop = false): Point {
    const shell = { exits, use: context.use, isTop };
    const ending = { shell, cutsShort: false };
    const ends = { ok: exits.ok, failed: { ...anyOf(exits.failed), ending } };
    const returns = context.returns && { exits: ends, use: context.use };
    return lay({ ...context, shell, turns: [], returns }, ends);
  }

  node(node: SyntaxNode, outer: Context, exits: Exits): Point {
    if (outer.depth > MAX_NESTING) return anyOf(exits.ok, exits.failed);
    const context = { ...outer, depth: outer.depth + 1 };
    switch (node.type) {
      case 'Script':
        return this.#list(node.commands, context, exits);
      case 'CompoundList':
        return this.#list(node.commands, { ...context, whole: undefined }, exits);
      case 'AndOr':
        return this.#andOr(node, node.commands.length, context, exits);
      case 'Pipeline':
        return this.#pipeline(node, context, exits);
      case 'Command':
        return layCommand(this, node, context, exits);
      case 'TestCommand':
      case 'ArithmeticCommand':
        return this.expansions(node, tolerant(context), laySite(this, node, [], context, exits));
      case 'BraceGroup':
        return this.node(node.body, context, exits);
      case 'Subshell':
        return this.shell(context, exits, (inner, ends) => this.node(node.body, inner, ends));
      case 'Coproc':
        return this.#background(node.body, context, exits.ok);
      case 'Redirected': {
        const body = this.node(
          node.command,
          { ...context, silence: silenceOf(node.redirects) ?? context.silence },
          exits,
        );
        // It can fail before its body begins.
        const opening = Object.assign(laySite(this, node, [], context, exits), anyOf(body));
        return node.redirects.reduceRight(
          (next, redirect) => this.expansions(redirect, context, next),
          opening as Point,
        );
      }
      case 'If': {
        const last = node.else ? this.node(node.else, context, exits) : exits.ok;
        return [node, ...node.elif].reduceRight(
          (failed, { clause, then }) => this.#guard(clause, context, { ok: this.node(then, context, exits), failed }),
          last,
        );
      }
      case 'Case': {
        const bodies: Point[] = [];
        for (const { body, terminator } of [...node.items].reverse()) {
          const fallsThrough = terminator === ';&' || terminator === ';;&';
          bodies.push(this.node(body, context, fallsThrough ? bothTo(anyOf(exits.ok, ...bodies)) : exits));
        }
        return this.expansions(node.word, tolerant(context), anyOf(exits.ok, ...bodies.reverse()));
      }
      case 'While':
      case 'For':
      case 'ArithmeticFor':
      case 'Select':
        return this.#loop(node, context, exits);
      default:
        return exits.ok;
    }
  }

  /** The `$(...)` and `<(...)` in a node's words. `last` is where the status of the last one goes, if anywhere. */
  expansions(root: SyntaxNode, context: Context, next: Point, last?: Exits): Point {
    const { source } = context;
    const [first, end] = [source.lineAt(root.pos), source.lineAt(root.end)];
    // bash counts on from the end of the command.
    const alsoAt = context.alsoAt ?? ([first, 2 * end - first + 1] as const);
    return substitutionsIn(root).reduceRight((after, { node, isOptional }, index, all) => {
      const passesOn = last !== undefined && index === all.length - 1;
      const isBackground = context.isBackground || node.type === 'ProcessSubstitution';
      const whole = context.whole ?? root;
      const inner = {
        ...context,
        use: passesOn ? context.use : {},
        alsoAt,
        whole,
        isBackground,
        isPiped: true,
        isSubstituted: true,
      };
      const lay: Lay = (setting, ends) => (node.script ? this.node(node.script, setting, ends) : ends.ok);
      const entry = this.shell(inner, passesOn ? last : bothTo(after), lay);
      return isOptional ? anyOf(entry, after) : entry;
    }, next);
  }

  #list(statements: readonly Statement[], context: Context, exits: Exits): Point {
    let entry = exits.ok;
    for (const [index, statement] of [...statements.entries()].reverse()) {
      const next = statements[index + 1];
      const position = { source: context.source, statements, index, outer: context.position };
      const inner = { ...context, position, use: next ? {} : context.use };
      const own: Exits = next ? { ok: { ...entry, follows: 'ok' }, failed: { ...entry, follows: 'failed' } } : exits;
      const read = next ? this.#variablesReadBy(next, { ...position, index: index + 1 }) : [];
      if (statement.background)
        entry = this.#background(statement.command, { ...inner, isNamedJob: read.includes('!') }, own.ok);
      else if (read.includes('PIPESTATUS') || isTestedAfter(statements, index))
        entry = this.node(statement.command, tolerant(inner), own);
      else
        entry = read.includes('?')
          ? this.#guard(statement.command, inner, own, { isRead: true })
          : this.node(statement.command, inner, own);
      if (index > 0) entry = { ...anyOf(entry), ending: { shell: context.shell, cutsShort: true } };
    }
    return entry;
  }

  #variablesReadBy(statement: Statement, position: Position): string[] {
    const opening = openingOf(statement);
    if (opening.type === 'Function') return [];
    const command = readCommand(opening);
    if (command?.args.length === 0 && /^(exit|return)$/.test(command.program)) return ['?'];
    const called = this.library.functionsNamed(command?.path, position).map(({ node }) => openingOf(node.body));
    return [opening, ...called].flatMap(variablesIn);
  }

  #background(node: SyntaxNode, context: Context, next: Point): Point {
    const job = { ...context, use: {}, isBackground: true };
    return this.shell(job, bothTo(next), (inner, ends) => this.node(node, inner, ends));
  }

  #guard(node: SyntaxNode | Lay, context: Context, exits: Exits, guard: Guard = {}): Point {
    const inner = { ...context, guards: [...context.guards, guard], use: { isUsed: true } };
    const ends = {
      ok: { ...anyOf(exits.ok), leaves: { guard, hasFailed: false } },
      failed: { ...anyOf(exits.failed), leaves: { guard, hasFailed: true } },
    };
    return typeof node === 'function' ? node(inner, ends) : this.node(node, inner, ends);
  }

  /** The first `count` operands. `a && b || c` is `(a && b) || c`. */
  #andOr(list: AndOr, count: number, context: Context, exits: Exits): Point {
    const right = list.commands[count - 1];
    if (!right || context.depth > MAX_NESTING) return exits.ok;
    const entry = this.node(right, context, exits);
    if (count === 1) return entry;
    const left: Lay = (inner, ends) => this.#andOr(list, count - 1, { ...inner, depth: inner.depth + 1 }, ends);
    if (list.operators[count - 2] === '||')
      return this.#guard(
        left,
        context,
        { ok: exits.ok, failed: entry },
        { isTolerant: /^(true|:)$/.test(programOf(right) ?? '') },
      );
    const leaves = commandsIn(right).some((command) => does(command, 'leaves'));
    const use = {
      ...context.use,
      chainsTo: leaves || context.use.chainsTo === 'leaving' ? 'leaving' : 'commands',
    } as const;
    return left({ ...context, use }, { ok: entry, failed: exits.failed });
  }

  #pipeline(pipeline: Pipeline, context: Context, exits: Exits): Point {
    const [only, ...more] = pipeline.commands;
    const lay: Lay = (outer, ends) => {
      if (only && more.length === 0) return this.node(only, outer, ends);
      const { hasPipefail } = this.library;
      const ok = hasPipefail ? { ways: [...anyOf(ends.ok).ways, { to: ends.failed, cost: PIPEFAIL_COST }] } : ends.ok;
      return (
        pipeline.commands.reduceRight((next: Point | undefined, command) => {
          const use = !next || hasPipefail ? outer.use : {};
          const part = { ...outer, use, whole: outer.whole ?? pipeline, isPiped: outer.isPiped || next !== undefined };
          return this.shell(part, next ? bothTo(next) : { ...ends, ok }, (inner, own) =>
            this.node(command, inner, own),
          );
        }, undefined) ?? ends.ok
      );
    };
    if (!isNegated(pipeline)) return lay(context, exits);
    return this.#guard(lay, context, { ok: exits.failed, failed: exits.ok });
  }

  #loop(node: SyntaxNode & { body: SyntaxNode }, context: Context, exits: Exits): Point {
    const commands = commandsIn(node);
    const waits = node.type === 'While' && !/^(read|getopts|true|:)$/.test(programOf(openingOf(node)) ?? '');
    const leaves = commands.some((command) => does(command, 'leaves') && command.program !== 'continue');
    const sleeps = commands.some(({ program }) => program === 'sleep');
    const loop = { mayRetry: waits || leaves, sleeps, guardsOutside: context.guards.length };
    const turn = { ok: anyOf(), failed: anyOf() };
    const turns = [...context.turns, { break: exits.ok, continue: turn.ok }];
    const inner = { ...context, loops: [...context.loops, loop], turns };
    const body = this.node(node.body, inner, turn);
    if (node.type === 'While') {
      const after = anyOf(exits.ok, exits.failed);
      const [ok, failed] = node.kind === 'until' ? [after, body] : [body, after];
      const clause = this.#guard(node.clause, inner, { ok, failed });
      for (const point of [turn.ok, turn.failed]) point.ways.push(...anyOf(clause).ways);
      return { ...anyOf(clause), enters: loop };
    }
    turn.ok.ways.push(...anyOf(body, exits.ok).ways);
    turn.failed.ways.push(...anyOf(body, exits.failed).ways);
    const words = node.type === 'For' ? (node.wordlist ?? []) : [];
    const runsSurely = words.some((word) => !word.parts);
    const entry: Point = { ...anyOf(runsSurely ? body : turn.ok), enters: loop };
    return words.reduceRight((next, word) => this.expansions(word, context, next), entry);
  }
}

/** For what is only run so that its output can be tested. */
function tolerant(context: Context): Context {
  return { ...context, guards: [...context.guards, { isTolerant: true, isTested: true }] };
}

/** `pid=$(pgrep app)`, and soon after a test of `$pid`. */
function isTestedAfter(statements: readonly Statement[], index: number): boolean {
  const [own, ...later] = statements.slice(index, index + 1 + STATEMENTS_TO_TEST);
  const names = own ? variablesSetBy(own) : [];
  const asking = ({ command }: Statement): SyntaxNode => ('clause' in command ? command.clause : command);
  return names.length > 0 && later.some((next) => variablesTestedIn(asking(next)).some((name) => names.includes(name)));
}

type Substitution = Extract<SyntaxNode, { script: unknown }>;

function substitutionsIn(
  root: SyntaxNode,
  isOptional = false,
  depth = 0,
): { node: Substitution; isOptional: boolean }[] {
  // A script in escaped backticks counts its offsets in a text of its own.
  if ('script' in root) return root.script?.source === undefined ? [{ node: root, isOptional }] : [];
  const found: ReturnType<typeof substitutionsIn> = [];
  const mayBeSkipped = isOptional || root.type === 'ParameterExpansion' || root.type === 'TestLogical';
  if (depth < MAX_NESTING)
    forEachChild(root, (child) => void found.push(...substitutionsIn(child, mayBeSkipped, depth + 1)));
  return found;
}
