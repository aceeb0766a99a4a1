// The commands that start a script from `write_files` in a way that lets the tracer follow them into it.
import { posix } from 'node:path';
import type { PipelineNode, Statement, Word } from 'unbash';
import type { ShellFunctions } from './functions.js';
import type { Outline, Step } from './outline.js';
import { commandsIn, isNegated, wordsOf } from './syntax.js';

/** A command, or an operand of an `&&` or `||` list, that starts a script. */
export interface Call {
  /** The script's path as it is written. */
  path: string;
  /** A shell is given the path, so the script's own `#!` line and mode do not count. */
  reads: boolean;
  /** A `tee` follows, so the status is not the script's. */
  piped: boolean;
  /** Where a mark before it goes. */
  offset: number;
}

/** Words that start the rest of the command at once, and as root. Nobody else can reach the tracer. */
const WRAPPING = /^(?:(?:sudo(?: -[EHn]+)*|env|exec|nohup|nice|timeout \d+[smh]?|cloud-init-per \w+ \S+|\w+=\S*) )*/;
const SHELL = /^(?:(?:\/usr)?\/bin\/)?(?:ba|da)?sh (?:-[eux]*o (?:pipefail|errexit|nounset|xtrace) |-[eux]+ )*/;
const LITERAL_PATH = /^[\w./@+][\w./@+-]*$/;
const HIDDEN_FILES = /(^|\/)\.[*?[]/;
const ONLY_LOGS = /^(tee|logger)$/;

export function operandsOf({ command }: Statement): readonly PipelineNode[] {
  return command.type === 'AndOr' ? command.commands : [command];
}

/** The calls in a step, but for those whose failure the step itself allows. */
export function callsIn({ statement }: Step, { functions, goesDeep }: Outline): Call[] {
  if (statement.background || !goesDeep) return [];
  const operators = statement.command.type === 'AndOr' ? statement.command.operators : [];
  const operands = operandsOf(statement);
  const lastFallback = operands.findLastIndex((operand, index) => operators[index - 1] === '||' && !exits(operand));
  return operands.flatMap((operand, index) => {
    const call = index >= lastFallback ? readCall(operand, functions) : undefined;
    return call ? { ...call, offset: operand.pos } : [];
  });
}

export function mayCall({ path }: Call, script: { name: string }): boolean {
  return posix.basename(path) === posix.basename(script.name);
}

function exits(operand: PipelineNode): boolean {
  return commandsIn(operand).some((command) => /^exit(?! 0$)( |$)/.test(wordsOf(command).join(' ')));
}

function readCall(operand: PipelineNode, functions: ShellFunctions): Omit<Call, 'offset'> | undefined {
  const [command, ...loggers] = operand.type === 'Pipeline' ? operand.commands : [operand];
  if (command?.type !== 'Command' || !command.name || functions.calledBy(command) || isNegated(operand))
    return undefined;
  // A `$(...)`, or any other program in the pipeline, would run while the marked copy has the script's path.
  if (commandsIn(command).length > 1 || !loggers.every((node) => ONLY_LOGS.test(wordsOf(node)[0] ?? '')))
    return undefined;
  const words = [command.name, ...command.args].map((word) => plainText(word)).join(' ');
  const unwrapped = words.replace(WRAPPING, '');
  const [path = ''] = unwrapped.replace(SHELL, '').split(' ');
  // The caller would open the marked copy, or match the hidden name that the real file has meanwhile.
  const opensIt = command.redirects.some(
    (it) => 'target' in it && posix.basename(it.target?.value ?? '') === posix.basename(path),
  );
  if (opensIt || command.args.some(({ text }) => HIDDEN_FILES.test(text))) return undefined;
  return LITERAL_PATH.test(path) ? { path, reads: SHELL.test(unwrapped), piped: loggers.length > 0 } : undefined;
}

/** Without its quotes, and still one word. */
function plainText(word: Word | { type: 'Assignment'; text: string }): string {
  return (word.type === 'Word' ? word.value : word.text).replace(/\s/g, '?');
}
