// What the shell code of a payload runs, and in which order.
import { posix } from 'node:path';
import type { Command, SyntaxNode, Word } from 'unbash';
import type { Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import { LIMITS, LimitError } from '../../userdata/limits.js';
import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';
import { parseShell, type ShellError, walkShell } from '../../userdata/shell.js';
import { unwrap, type Wrapping } from './wrappers.js';

/** A script, or the text given to `sh -c`. */
export interface Shell {
  script: Script;
  /** With stand-ins for jinja expressions. */
  code: MappedText;
  /** Ubuntu's `sh` is dash. Missing when it is not known what will read the code. */
  dialect?: 'sh' | 'bash';
  error?: ShellError;
  nodes: { node: SyntaxNode; ancestors: readonly SyntaxNode[] }[];
  /** The names that it gives a value. */
  assigned: Set<string>;
  /** It may get variables from elsewhere, by `.` or `eval`. */
  sources: boolean;
  /** The command that starts it, when cloud-init does not do so itself. */
  caller?: Call;
  /** It runs during the first boot. */
  runs: boolean;
}

/** One simple command. */
export interface Call extends Wrapping {
  shell: Shell;
  node: Command;
  /** The program's name without its folder. */
  name: string;
  args: string[];
  location: Location;
  /** The working directory, where it is known. */
  directory?: string;
  /** It is in `bootcmd` or a boothook, before files, users and packages exist. */
  early: boolean;
  /** It is in a branch, a loop or a function, so it may not run. */
  conditional: boolean;
  background: boolean;
  ancestors: readonly SyntaxNode[];
}

const DIALECTS: Record<string, Shell['dialect']> = { sh: 'sh', dash: 'sh', bash: 'bash' };
const BRANCHING = new Set(['If', 'Case', 'While', 'For', 'Function', 'ArithmeticFor', 'Select']);
const ASSIGNING = /^(read|export|local|declare|typeset|readonly|getopts|mapfile|readarray|printf|let)$/;
const DEEPEST_CALL = 4;

export function readProgram({ scripts }: UserData): { shells: Shell[]; calls: Call[] } {
  const shells: Shell[] = [];
  const calls: Call[] = [];
  const unused = new Map(scripts.filter(({ kind }) => kind === 'file').map((script) => [script.name, script]));

  function enter(shell: Shell, depth: number): void {
    shells.push(shell);
    for (const call of callsOf(shell)) {
      if (shell.runs) calls.push(call);
      if (depth >= DEEPEST_CALL) continue;
      const inline = inlineCode(call);
      if (inline) enter(readShell(shell.script, inline.code, inline.dialect, shell.runs, call), depth + 1);
      const sourced = call.name === '.' || call.name === 'source';
      const reader = sourced ? shell.dialect : dialectOf(call.name);
      const path = reader ? call.args.find((arg) => !arg.startsWith('-')) : call.words[0]?.value;
      const script = shell.runs && !call.early ? unused.get(resolvePath(call, path, !reader) ?? '') : undefined;
      if (!script || !isShell(script)) continue;
      unused.delete(script.name);
      const dialect = reader ?? (script.interpreter ? dialectOf(script.interpreter) : shell.dialect);
      enter(readShell(script, codeOf(script), dialect, true, call), depth + 1);
    }
  }

  for (const script of scripts) {
    if (script.kind === 'file' || !isShell(script)) continue;
    enter(readShell(script, codeOf(script), dialectOf(script.interpreter), true), 0);
  }
  for (const script of [...unused.values()].filter(isShell)) {
    const runs = /^\/var\/lib\/cloud\/scripts\/per-/.test(script.name);
    enter(readShell(script, codeOf(script), dialectOf(script.interpreter), runs), 0);
  }
  return { shells, calls };
}

/** The absolute form of a path that a command names. A bare program name is looked for in /usr/local/bin. */
export function resolvePath(call: Call, path: string | undefined, isProgram = false): string | undefined {
  if (path === undefined) return undefined;
  if (isProgram && !path.includes('/')) return `/usr/local/bin/${path}`;
  return path.startsWith('/') ? posix.normalize(path) : call.directory && posix.resolve(call.directory, path);
}

/** Whether a command like `chown` may reach `path`: by name, by a pattern or variable, or with `-R` from a folder above. */
export function mayName(call: Call, path: string): boolean {
  const recursive = call.args.some((arg) => /^-(\w*R|-recursive)/.test(arg));
  const [, ...targets] = call.args.filter((arg) => !arg.startsWith('-'));
  return targets.some((target) => {
    const fixed = resolvePath(call, target)?.split(/[*?[{]/)[0];
    if (!fixed || /[$`~\ue000-\ue07f]/.test(target)) return true;
    if (/[*?[{]/.test(target)) return path.startsWith(fixed);
    const folder = fixed.replace(/\/$/, '');
    return path === folder || (recursive && path.startsWith(`${folder}/`));
  });
}

export function locateIn(shell: Shell, offset: number): Location {
  return shell.code.locate(offset) ?? shell.script.location;
}

function dialectOf(name = ''): Shell['dialect'] {
  return Object.hasOwn(DIALECTS, name) ? DIALECTS[name] : undefined;
}

function isShell({ interpreter }: Script): boolean {
  return interpreter === undefined || dialectOf(interpreter) !== undefined;
}

function codeOf(script: Script): MappedText {
  return new MappedText(script.code, script.text.spans);
}

function checkCount(commands: number, { location }: Script): void {
  if (commands <= LIMITS.shellCommands) return;
  throw new LimitError(`a script has more than ${LIMITS.shellCommands} commands`, location);
}

function readShell(script: Script, code: MappedText, dialect: Shell['dialect'], runs: boolean, caller?: Call): Shell {
  // Substitutions are the slowest thing to parse, so they are counted first.
  checkCount(code.text.split('$(').length - 1, script);
  const { tree, error } = parseShell(code.text);
  const assigned = new Set(caller?.shell.assigned);
  const shell: Shell = {
    script,
    code,
    dialect,
    error,
    nodes: [],
    assigned,
    sources: Boolean(caller?.shell.sources),
    caller,
    runs,
  };
  let commands = 0;
  walkShell(tree, (node, ancestors) => {
    shell.nodes.push({ node, ancestors: [...ancestors] });
    if (node.type === 'Assignment') assigned.add(node.name);
    if (node.type === 'For' || node.type === 'Select') assigned.add(node.name.value);
    if (node.type === 'ArithmeticWord') assigned.add(node.value);
    if (node.type === 'ParameterExpansion' && node.operation?.operator.endsWith('=')) assigned.add(node.parameter);
    if (node.type !== 'Command') return;
    checkCount(++commands, script);
    const name = node.name?.value ?? '';
    if (/^(\.|source|eval)$/.test(name) || (name === 'export' && node.args.some(({ text }) => /^"?[$`]/.test(text))))
      shell.sources = true;
    for (const { text } of node.args) {
      const given = (ASSIGNING.test(name) ? /^["']?(\w+)/ : /^["']?(\w+)=/).exec(text)?.[1];
      if (given) assigned.add(given);
    }
  });
  return shell;
}

export function callsOf(shell: Shell): Call[] {
  const { caller, script } = shell;
  const calls: Call[] = [];
  let directory = caller ? caller.directory : '/';
  for (const { node, ancestors } of shell.nodes) {
    if (node.type !== 'Command' || !node.name) continue;
    const wrapping = unwrap([node.name, ...node.args.filter((arg): arg is Word => arg.type === 'Word')]);
    const [program = '', ...args] = wrapping.words.map((word) => word.value);
    const branches = ancestors.some(
      (outer) => BRANCHING.has(outer.type) || (outer.type === 'AndOr' && isAlternative(outer, node.pos)),
    );
    const call: Call = {
      ...wrapping,
      user: wrapping.user ?? caller?.user,
      wrappers: [...(caller?.wrappers ?? []), ...wrapping.wrappers],
      shell,
      node,
      ancestors,
      name: posix.basename(program),
      args,
      directory,
      location: locateIn(shell, node.pos),
      early: script.kind === 'bootcmd' || script.kind === 'boothook',
      conditional: branches || Boolean(caller?.conditional),
      background:
        Boolean(caller?.background) || ancestors.some((outer) => outer.type === 'Statement' && outer.background),
    };
    if (call.name === 'cd') directory = /[$~`]/.test(args[0] ?? '~') ? undefined : resolvePath(call, args[0]);
    calls.push(call);
  }
  return calls;
}

/** `a && b` is how people write a sequence, unless `a` is a test. */
function isAlternative(list: Extract<SyntaxNode, { type: 'AndOr' }>, offset: number): boolean {
  const [first] = list.commands;
  if (!first || offset < first.end) return false;
  const tests = first.type !== 'Command' || /^(\[|test|grep|command|which|id|getent)$/.test(first.name?.value ?? '');
  return tests || list.operators.includes('||');
}

/** The code of `sh -c CODE` or `su -c CODE`, when no expansion has a say in it. */
function inlineCode({ name, words, shell }: Call): { code: MappedText; dialect: Shell['dialect'] } | undefined {
  if (!dialectOf(name) && name !== 'su' && name !== 'runuser') return undefined;
  const flag = words.findIndex(({ value }) => /^-[a-z]*c$/.test(value));
  const word = flag > 0 ? words[flag + 1] : undefined;
  const parts = word?.parts?.flatMap((part) => (part.type === 'DoubleQuoted' ? [...part.parts] : [part])) ?? [];
  if (!word || parts.some(({ type }) => type !== 'Literal' && type !== 'SingleQuoted')) return undefined;
  const verbatim = word.text.slice(1, -1) === word.value;
  const code = verbatim
    ? shell.code.slice(word.pos + 1, word.end - 1)
    : MappedText.computed(word.value, locateIn(shell, word.pos));
  return { code, dialect: dialectOf(name) };
}
