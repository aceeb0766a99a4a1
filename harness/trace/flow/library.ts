// The code that a script can call without starting a process: its functions, and the user's files that it sourced.
import { posix } from 'node:path';
import type { Function as FunctionNode } from 'unbash';
import { walkShell } from '../../shell/parse.js';
import { fits } from '../../source/fits.js';
import { literalsOf } from '../patterns.js';
import type { Source } from '../source.js';
import type { Position } from './graph.js';

export interface Definition {
  node: FunctionNode;
  source: Source;
  /** It came through the environment, so the shell counts its lines anew. */
  isInherited: boolean;
  /** It is a statement of the script itself, in no branch, loop or other function. */
  isOutermost: boolean;
}

export class Library {
  readonly hasPipefail: boolean;
  readonly #functions = new Map<string, Definition[]>();

  /** `inherited` are the scripts of the shells above, which may have exported their functions. */
  constructor(
    script: Source,
    readonly files: readonly Source[],
    inherited: readonly Source[],
  ) {
    const own = [script, ...files];
    this.hasPipefail = own.some(({ text }) => text.includes('pipefail'));
    for (const source of [...own, ...inherited]) {
      const isInherited = !own.includes(source);
      const outermost = new Set(source.tree.commands.map(({ command }) => command));
      walkShell(source.tree, (node) => {
        if (node.type !== 'Function') return;
        const known = this.functionsNamed(node.name.value);
        if (isInherited && known.length > 0) return;
        this.#functions.set(node.name.value, [
          ...known,
          { node, source, isInherited, isOutermost: outermost.has(node) },
        ]);
      });
    }
  }

  /** A function can be defined once in each branch. Of those in no branch, only the last before `position` counts. */
  functionsNamed(name = '', position?: Position): Definition[] {
    const all = this.#functions.get(name) ?? [];
    if (!position || all.length < 2) return all;
    if (position.outer) return this.functionsNamed(name, position.outer);
    const start = position.statements[position.index]?.pos ?? 0;
    const isInTurn = ({ source, isOutermost }: Definition): boolean => isOutermost && source === position.source;
    const inForce = all.findLast((one) => isInTurn(one) && one.node.pos < start);
    return all.filter((one) => one === inForce || !isInTurn(one));
  }

  functionsLike(pattern: string): Definition[] {
    return [...this.#functions].flatMap(([name, definitions]) => (fits(name, literalsOf(pattern)) ? definitions : []));
  }

  /** By their names alone, since the folder can be written in many ways. */
  filesLike(pattern = ''): Source[] {
    const name = literalsOf(posix.basename(pattern));
    return this.files.filter((file) => fits(posix.basename(file.name), name));
  }
}
