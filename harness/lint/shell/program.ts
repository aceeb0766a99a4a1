// What the shell code of a payload runs, and in which order.
import { MappedText } from '../../source/mapped-text.js';
import { LIMITS, LimitError } from '../../userdata/limits.js';
import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';
import { parseShell, walkShell } from '../../userdata/shell.js';
import { callsOf, resolvePath } from './calls.js';
import { type Call, locateIn, type Shell } from './code.js';

const DIALECTS: Record<string, Shell['dialect']> = { sh: 'sh', dash: 'sh', bash: 'bash' };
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
