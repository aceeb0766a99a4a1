import type { MappedText } from '../source/mapped-text.js';
import { evaluate } from './evaluation/evaluate.js';
import { emptyScope, type Run } from './evaluation/run.js';
import { syntaxFault } from './faults.js';
import { parseLoneExpression } from './syntax/body.js';
import { parseJson } from './syntax/json.js';
import { readBody } from './syntax/read-body.js';
import { known, unplaced, type Value } from './values/value.js';

/** The values of a .tfvars or .tfvars.json file, each with the place where it is set. */
export function readTfvars(path: string, run: Run): [string, Value][] {
  if (/\.json$/i.test(path)) return jsonVariables(run.files.text(path));
  const { attributes, blocks } = readBody(path, run.files);
  const [block] = blocks;
  if (block) throw syntaxFault('A variables file holds only NAME = VALUE lines.', block.at);
  return Array.from(attributes, ([name, { at, expression }]) => [
    name,
    { ...unplaced(evaluate(expression, emptyScope(run))), at },
  ]);
}

function jsonVariables(source: MappedText): [string, Value][] {
  const root = parseJson(source, 'refused');
  if (!('entries' in root)) throw syntaxFault('A variables file holds one JSON object.', source.locate(0));
  return Array.from(root.entries, ([name, value]) => [name, { ...unplaced(value), at: value.at }]);
}

/** A list or map as it is written on the command line. */
export function parseValue(source: MappedText, run: Run): Value {
  return unplaced(known(evaluate(parseLoneExpression(source), emptyScope(run))));
}
