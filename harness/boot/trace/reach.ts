import { walkShell } from '../../userdata/shell.js';
import type { Outline } from './outline.js';

const definitions = new WeakMap<Outline, Map<string, string[]>>();

/** `text`, with the functions and the values of the variables that it names in this script, and so on. */
export function codeReachedBy(text: string, code: string, outline: Outline): string {
  const defined = definitions.get(outline) ?? definitionsIn(code, outline);
  definitions.set(outline, defined);
  const reached = new Set([text]);
  const named = new Set<string>();
  for (const piece of reached) {
    // A function's name may hold more than a variable's.
    for (const name of [...piece.split(/[^\w:.-]+/), ...piece.split(/\W+/)]) {
      if (!named.has(name)) for (const definition of defined.get(name) ?? []) reached.add(definition);
      named.add(name);
    }
  }
  return [...reached].join('\n');
}

function definitionsIn(code: string, { steps }: Outline): Map<string, string[]> {
  const defined = new Map<string, string[]>();
  for (const { statement } of steps) {
    walkShell(statement, (node) => {
      if (node.type !== 'Function' && node.type !== 'Assignment') return;
      const name = node.type === 'Function' ? node.name.value : node.name;
      const texts = defined.get(name) ?? [];
      texts.push(code.slice(node.pos, node.end));
      defined.set(name, texts);
    });
  }
  return defined;
}
