import { under } from '../assumed/assumptions.js';
import { invalid, isCatchable, placed, placing, refusal, Unknowable } from '../faults.js';
import { checkWeight, LIMITS, pastLimit } from '../limits.js';
import { isNothing } from '../syntax/free-names.js';
import type { Expression, ExpressionOf, Loop } from '../syntax/tree.js';
import { asBool, asCollection, asNumber, asText, describe, kindName, mismatch } from '../values/expect.js';
import { convert, typeOf, unify } from '../values/types.js';
import {
  addedWeight,
  type Basis,
  basisOf,
  bool,
  deferring,
  joined,
  known,
  number,
  objectOf,
  string,
  tupleOf,
  type Value,
  weightOf,
} from '../values/value.js';
import { evaluateCall } from './call.js';
import { evaluateBinary, turnOf } from './operators.js';
import type { Scope } from './run.js';
import { evaluateTemplate } from './template.js';
import { traverse } from './traverse.js';

const ROUND_STEPS = 5;

export function evaluate(node: Expression, scope: Scope): Value {
  try {
    if (++scope.run.depth > LIMITS.evaluationDepth)
      throw pastLimit(`Evaluation goes deeper than the limit of ${LIMITS.evaluationDepth} expressions.`);
    scope.run.spend(1);
    const { assumptions } = scope.run;
    if (!assumptions || node.kind === 'literal') return evaluateNode(node, scope);
    return assumptions.follow(node.at, nameOfResult(node), () => evaluateNode(node, scope));
  } catch (error) {
    scope.run.assumptions?.suspect(error, () => scope.behind?.(node) ?? []);
    throw placed(error, node.at);
  } finally {
    scope.run.depth--;
  }
}

/** What to call a result that has to be made up. A text is not, since that would hide all that it says. */
function nameOfResult(node: Expression): string | undefined {
  if (node.kind === 'call') return /^(template(file|string)|try)$/.test(node.name) ? undefined : node.name;
  return node.kind === 'template' ? undefined : 'value';
}

/** Evaluates `node` and reads the result, so that a value of the wrong kind is reported at `node`. */
export function evaluateAs<Result>(read: (value: Value) => Result, node: Expression, scope: Scope): Result {
  return placing(node.at, () => read(evaluate(node, scope)));
}

function evaluateNode(node: Expression, scope: Scope): Value {
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'name': {
      const value = scope.lookup(node.name, node.at);
      if (value) return value;
      const fix = `If it is text, put it in quotes: "${node.name}".`;
      throw refusal('undefined-reference', `Nothing is named ${node.name} here.`, node.at, fix);
    }
    case 'template':
      return evaluateTemplate(node.parts, scope, node.at);
    case 'tuple':
      return tupleOf(node.items.map((item) => evaluateMember(item, scope)));
    case 'object':
      return objectOf(
        node.entries.map(({ key, value }) => [
          evaluateAs(asText, key, scope),
          { ...evaluateMember(value, scope), at: key.at },
        ]),
      );
    case 'traversal':
      return traverse(evaluate(node.base, scope), node.steps, scope);
    case 'call':
      return evaluateCall(node, scope);
    case 'unary': {
      const operand = evaluate(node.operand, scope);
      const result = node.operator === '!' ? bool(!asBool(operand)) : number(asNumber(operand).negated());
      return { ...result, sensitive: operand.sensitive, turn: turnOf(operand) };
    }
    case 'binary':
      return evaluateBinary(node, scope);
    case 'conditional':
      return evaluateConditional(node, scope);
    case 'for':
      return evaluateFor(node, scope);
  }
}

/** One unknown member leaves the rest of its collection usable. */
function evaluateMember(node: Expression, scope: Scope): Value {
  const [value] = scope.run.apart(() => deferring(() => evaluate(node, scope)));
  const at = value.at ?? node.at;
  const { assumption, restsOn } = value;
  if (value.kind !== 'string' || !value.mapped?.text.includes('\n'))
    scope.run.assumptions?.use(at, assumption ? joined(restsOn, new Set([assumption])) : restsOn);
  return { ...value, at };
}

/** Whether a condition holds. One that is made up is turned if it does not go the way that is `wanted`. */
export function decide(node: Expression, scope: Scope, wanted?: boolean): [boolean, Basis | undefined] {
  return scope.run.within(() =>
    placing(node.at, () => {
      const value = evaluate(node, scope);
      const holds = asBool(value);
      if (wanted === !holds) turnOf(value)?.();
      return holds;
    }),
  );
}

function evaluateConditional(node: ExpressionOf<'conditional'>, scope: Scope): Value {
  const showsMore = isNothing(node.whenTrue) === isNothing(node.whenFalse) ? undefined : isNothing(node.whenFalse);
  const [holds, basis] = decide(node.condition, scope, showsMore);
  const guessedBefore = scope.run.guessedTypes;
  const chosen = under(basis, () => evaluate(holds ? node.whenTrue : node.whenFalse, scope));
  // The other branch can only change the result's type, and a string stays one.
  if (chosen.kind === 'null' || chosen.kind === 'unknown') return chosen;
  const otherNode = holds ? node.whenFalse : node.whenTrue;
  if (chosen.kind === 'string' && otherNode.kind === 'call' && otherNode.name.startsWith('template')) return chosen;
  const other = evaluateUnused(otherNode, scope);
  if (other && (other.assumption || basisOf(other))) scope.run.guessedTypes += 1;
  if (!other || chosen.assumption || other.assumption) return chosen;
  scope.run.spend(weightOf(chosen) + weightOf(other));
  const type = unify([typeOf(chosen), typeOf(other)]);
  if (type) return convert(chosen, type);
  if (basisOf(chosen) || scope.run.guessedTypes > guessedBefore) return chosen;
  throw invalid(
    `The two results of this condition must have one type, but are ${kindName(chosen)} and ${kindName(other)}.`,
  );
}

function evaluateUnused(node: Expression, scope: Scope): Value | undefined {
  const warningCount = scope.run.warnings.length;
  try {
    return scope.run.apart(() => evaluate(node, scope))[0];
  } catch (error) {
    if (isCatchable(error) || error instanceof Unknowable) return undefined;
    throw error;
  } finally {
    scope.run.warnings.length = warningCount;
  }
}

/** The key and the value of each member, as `for` and `for_each` see them. */
export function pairsOf(given: Value, otherwise: 'list' | 'map' = 'list'): (readonly [Value, Value])[] {
  const collection = asCollection(given, otherwise);
  const { restsOn } = collection;
  const part = (value: Value): Value => (restsOn ? { ...value, restsOn: joined(value.restsOn, restsOn) } : value);
  if ('entries' in collection)
    return Array.from(collection.entries, ([key, value]) => [part(string(key)), part(value)]);
  if (!('items' in collection)) throw mismatch('a list or a map to loop over', collection);
  return collection.items.map((item, index) => [collection.kind === 'set' ? part(item) : number(index), part(item)]);
}

/** A scope for each round of a loop. */
export function* roundsOf(loop: Loop, scope: Scope): Generator<Scope> {
  const otherwise = loop.keyName && !/^(i|idx|index|_)$/.test(loop.keyName) ? 'map' : 'list';
  const pairs = evaluateAs((collection) => pairsOf(collection, otherwise), loop.collection, scope);
  scope.run.spend(ROUND_STEPS * pairs.length);
  for (const [key, value] of pairs)
    yield {
      run: scope.run,
      behind: scope.behind,
      lookup: (name, at) => (name === loop.valueName ? value : name === loop.keyName ? key : scope.lookup(name, at)),
    };
}

function evaluateFor(node: ExpressionOf<'for'>, scope: Scope): Value {
  const items: Value[] = [];
  const groups = new Map<string, Value[]>();
  const seen = new Set<object>();
  let weight = 0;
  for (const round of roundsOf(node, scope)) {
    if (node.condition && !decide(node.condition, round, true)[0]) continue;
    const value = evaluateMember(node.value, round);
    weight += addedWeight(value, seen);
    checkWeight(weight);
    if (!node.key) {
      items.push(value);
      continue;
    }
    const key = evaluateAs(known, node.key, round);
    const group = groups.get(asText(key));
    if (!group) groups.set(asText(key), [value]);
    else if (node.grouped) group.push(value);
    else throw invalid(`Two items give the key ${describe(key)}.`, 'Put ... after the value to group them.');
  }
  if (!node.key) return tupleOf(items);
  return objectOf(Array.from(groups, ([key, group]) => [key, node.grouped ? tupleOf(group) : (group[0] as Value)]));
}
