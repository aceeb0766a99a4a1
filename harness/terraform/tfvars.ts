import type { MappedText } from '../source/mapped-text.js';
import { evaluate } from './evaluation/evaluate.js';
import { emptyScope, type Run } from './evaluation/run.js';
import { Fault, placed, renderError } from './faults.js';
import { decodeJson } from './functions/json.js';
import { parseBody, parseLoneExpression } from './syntax/body.js';
import { asEntries } from './values/expect.js';
import { known, unplaced, type Value } from './values/value.js';

/** The values of a .tfvars or .tfvars.json file, each with the place where it is set. */
export function readTfvars(path: string, run: Run): [string, Value][] {
  const source = run.files.text(path);
  const at = { file: source.locate(0)?.file ?? path };
  try {
    if (path.endsWith('.json'))
      return Array.from(asEntries(decodeJson(source.text.replace(/^\ufeff/, ''))), ([name, value]) => [
        name,
        { ...value, at },
      ]);
  } catch (error) {
    throw placed(error, at);
  }
  const { attributes, blocks } = parseBody(source);
  const [block] = blocks;
  if (block)
    throw new Fault([renderError('terraform-syntax', 'A variables file holds only NAME = VALUE lines.', block.at)]);
  return Array.from(attributes, ([name, { at, expression }]) => [
    name,
    { ...unplaced(evaluate(expression, emptyScope(run))), at },
  ]);
}

/** A list or map as it is written on the command line. */
export function parseValue(source: MappedText, run: Run): Value {
  return unplaced(known(evaluate(parseLoneExpression(source), emptyScope(run))));
}
