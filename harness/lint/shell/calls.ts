// The simple commands of a piece of shell code, and the files that they name.
import { posix } from 'node:path';
import type { SyntaxNode, Word } from 'unbash';
import { hasStandIn } from '../../userdata/jinja.js';
import { type Call, locateIn, type Shell } from './code.js';
import { unwrap } from './wrappers.js';

const BRANCHING = new Set(['If', 'Case', 'While', 'For', 'Function', 'ArithmeticFor', 'Select']);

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
    if (!fixed || /[$`~]/.test(target) || hasStandIn(target)) return true;
    if (/[*?[{]/.test(target)) return path.startsWith(fixed);
    const folder = fixed.replace(/\/$/, '');
    return path === folder || (recursive && path.startsWith(`${folder}/`));
  });
}
