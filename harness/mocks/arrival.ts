// When a mocked command appears. One that the config installs must not be there before, or the install may be skipped.
import { posix } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { packageWith } from '../distros/contents.js';
import { findDistro } from '../distros/distros.js';
import { type Command, parseCommands } from '../shell/command.js';
import { does } from '../shell/programs.js';
import { nodeAt, walkConfig } from '../userdata/config-node.js';
import type { UserData } from '../userdata/model.js';
import { isShellScript } from '../userdata/scripts.js';
import type { Route } from './part.js';
import { PACKAGE_NAME } from './schema.js';
import { matching, parseUrlPattern } from './url-pattern.js';

/** The first of these to be installed or downloaded brings it. With none, it is there from the start. */
export interface Arrival {
  packages: string[];
  /** Regular expressions. */
  urls: string[];
  /** The config asks whether it is there, and nothing says that the image has it. */
  isSought: boolean;
}

/** What may follow a program's name in that of its own package, as in `docker-ce-cli` and `nodejs`. */
const EDITION = /^([-.]?(ce|io|cli|js|bin|core|server|client|engine|\d))*$/;
const VARIABLE = /\$\{[^}]*\}|\$\([^)]*\)|\$\w+/g;
const FROM_THE_START: Arrival = { packages: [], urls: [], isSought: false };

export class Installs {
  readonly #commands: Command[];
  readonly #listed: string[];

  constructor(
    readonly userData: UserData,
    readonly mocked: { packages: readonly string[]; routes: readonly Route[] },
  ) {
    this.#commands = userData.scripts.filter(isShellScript).flatMap(({ code }) => [...parseCommands(code)]);
    this.#listed = listedPackages(userData, 'others');
  }

  /** For the value of `comes_with`. Undefined for a URL that is not mocked. */
  given(source: string): Arrival | undefined {
    if (!source.includes('/')) return { ...FROM_THE_START, packages: source === 'image' ? [] : [source] };
    const urls = this.#mockedUrlsAmong([source]);
    return urls.length > 0 ? { ...FROM_THE_START, urls } : undefined;
  }

  arrivalOf(name: string): Arrival {
    const program = posix.basename(name);
    if (packageWith(findDistro(this.userData.payload.image).contents, program)) return FROM_THE_START;
    const isOwn = (one: string): boolean =>
      one.startsWith(program) && one.length < 100 && EDITION.test(one.slice(program.length));
    const questions = this.#questionsAbout(name);
    const isSought = questions.length > 0;
    // The guest cannot tell when these have installed something.
    const unseen = this.#commands.filter((command) => does(command, 'managesSnaps', 'installsWheels'));
    const snaps = listedPackages(this.userData, 'snaps');
    if ([...snaps, ...unseen.flatMap(({ operands }) => operands)].some(isOwn)) return { ...FROM_THE_START, isSought };

    const own = [...this.mocked.packages, ...this.#listed, ...this.#commands.flatMap(packagesOf)].filter(isOwn);
    const steps = this.#installsAfter(questions);
    const others = this.#commands.filter((command) => !steps.includes(command));
    const anyway = new Set([...this.#listed, ...others.flatMap(packagesOf)]);
    const packages = [...own, ...steps.flatMap(packagesOf).filter((one) => !anyway.has(one))];
    return {
      packages: [...new Set(packages)],
      urls: steps.flatMap((step) => this.#mockedUrlsAmong(step.args)),
      isSought,
    };
  }

  #questionsAbout(name: string): Command[] {
    const askers = this.#commands.filter((command) => does(command, 'findsPrograms')).flatMap(functionsAround);
    const path = name.startsWith('/') ? name : `/usr/bin/${name}`;
    return this.#commands.filter((command) => {
      const { program, operands } = command;
      if (does(command, 'tests')) return operands.includes(path);
      if (command.path === name)
        return /^(--version|version|-v)$/.test(command.args.join()) && branchesIfMissing(command).length > 0;
      return operands.includes(name) && (does(command, 'findsPrograms') || askers.includes(program));
    });
  }

  /** What is installed or downloaded where the answer is no. Empty unless the guest can tell when the last has been. */
  #installsAfter(questions: readonly Command[]): Command[] {
    const branches = new Set(questions.flatMap(branchesIfMissing));
    const direct = new Set(
      this.#commands.filter(({ node, ancestors }) => [node, ...ancestors].some((one) => branches.has(one))),
    );
    const called = new Set(Array.from(direct, ({ program }) => program));
    const steps = this.#commands
      .filter((command) => direct.has(command) || functionsAround(command).some((name) => called.has(name)))
      .filter((step) => packagesOf(step).length > 0 || does(step, 'fetches', 'managesSnaps', 'installsWheels'));
    const last = steps.at(-1);
    return last && packagesOf(last).length + this.#mockedUrlsAmong(last.args).length > 0 ? steps : [];
  }

  #mockedUrlsAmong(args: readonly string[]): string[] {
    return args.flatMap((arg) => {
      const url = parseUrlPattern(arg.replace(VARIABLE, '*').replace(/\?.*/, ''));
      if (typeof url === 'string') return [];
      const isMocked = this.mocked.routes.some(({ pattern }) => new RegExp(`^${pattern}$`).test(url.origin + url.path));
      return isMocked ? matching(url) : [];
    });
  }
}

/** The names under `packages`. */
export function listedPackages({ config }: UserData, kind: 'snaps' | 'others'): string[] {
  const list = nodeAt(config.root, 'packages');
  return [...(list ? walkConfig(list) : [])].flatMap(([node, path]) =>
    node.kind === 'scalar' && (path[1] === 'snap') === (kind === 'snaps') ? String(node.value).replace(/=.*/s, '') : [],
  );
}

function packagesOf(command: Command): string[] {
  const start = does(command, 'managesPackages') ? command.operands.indexOf('install') + 1 : 0;
  const names = start > 0 ? command.operands.slice(start).map((operand) => operand.replace(/=.*/s, '')) : [];
  return names.filter((name) => PACKAGE_NAME.test(name));
}

function functionsAround({ ancestors }: Command): string[] {
  return ancestors.flatMap((outer) => (outer.type === 'Function' ? outer.name.value : []));
}

/** The code that runs only where this question fails. */
function branchesIfMissing({ node, ancestors }: Command): SyntaxNode[] {
  const branches: SyntaxNode[] = [];
  let isNegated = negates(node);
  let inner: SyntaxNode = node;
  for (const outer of ancestors.toReversed()) {
    if (outer.type === 'If' && outer.clause === inner)
      branches.push(...(isNegated ? [outer.then] : [...outer.elif, ...(outer.else ? [outer.else] : [])]));
    if (outer.type === 'AndOr') {
      const own = (outer.commands as readonly SyntaxNode[]).indexOf(inner);
      const next = outer.operators.indexOf(isNegated ? '&&' : '||', own);
      if (next >= 0) branches.push(...outer.commands.slice(next + 1));
    }
    // Further out, it is no longer a part of the condition.
    if (outer.type === 'If' || outer.type === 'Function') break;
    isNegated = isNegated !== negates(outer);
    inner = outer;
  }
  return branches;
}

function negates(node: SyntaxNode): boolean {
  if (node.type === 'Pipeline') return node.prefixes.some(({ type }) => type === 'Negation');
  if (node.type === 'Command') return node.args.filter(({ text }) => text === '!' || text === '-z').length === 1;
  return node.type === 'TestNot' || (node.type === 'TestUnary' && node.operator === '-z');
}
