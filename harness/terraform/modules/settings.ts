import type { Location } from '../../source/location.js';
import { evaluate, evaluateAs, pairsOf } from '../evaluation/evaluate.js';
import { type Scope, scopeWith } from '../evaluation/run.js';
import { invalid, placed } from '../faults.js';
import { LIMITS, pastLimit } from '../limits.js';
import type { Block } from '../syntax/tree.js';
import { asInteger, asText, mismatch } from '../values/expect.js';
import { known, mapping, number, type Value } from '../values/value.js';

const INSTANCE_STEPS = 200;

/** The arguments of a resource or of a block in it, from the configuration or from a plan. */
export interface Settings {
  at: Location;
  /** Undefined when it is not set or null. Evaluated on demand. */
  get: (name: string) => (Value & { at: Location }) | undefined;
  blocks: (type: string) => Settings[];
}

export function settingsOf(block: Block, scope: Scope): Settings {
  return {
    at: block.at,
    get(name): ReturnType<Settings['get']> {
      const attribute = block.attributes.get(name);
      if (!attribute) return undefined;
      const value = evaluateAs(known, attribute.expression, scope);
      return value.kind === 'null' ? undefined : { ...value, at: attribute.at };
    },
    blocks: (type) =>
      block.blocks.flatMap((inner) => {
        if (inner.type === 'dynamic' && inner.labels[0] === type) return expandDynamic(inner, type, scope);
        return inner.type === type ? [settingsOf(inner, scope)] : [];
      }),
  };
}

function expandDynamic(block: Block, type: string, scope: Scope): Settings[] {
  const collection = block.attributes.get('for_each')?.expression;
  const content = block.blocks.find((inner) => inner.type === 'content');
  if (!collection || !content) throw placed(invalid('A dynamic block needs for_each and content.'), block.at);
  const iterator = block.attributes.get('iterator')?.expression;
  const name = iterator?.kind === 'name' ? iterator.name : type;
  return evaluateAs(pairsOf, collection, scope).map((pair) => settingsOf(content, scopeWithPair(scope, name, pair)));
}

function scopeWithPair(scope: Scope, name: string, [key, value]: readonly [Value, Value]): Scope {
  return scopeWith(
    scope,
    new Map([
      [
        name,
        mapping('object', [
          ['key', key],
          ['value', value],
        ]),
      ],
    ]),
  );
}

export interface Repeat {
  key?: string | number;
  /** The end of its address: nothing, `[0]` or `["name"]`. */
  suffix: string;
  scope: Scope;
}

export function suffixOf(key: string | number): string {
  return `[${JSON.stringify(key)}]`;
}

/** The instances that `count` or `for_each` makes of a resource or a module. */
export function repeatsOf(block: Block, scope: Scope): Repeat[] {
  const count = block.attributes.get('count');
  const forEach = block.attributes.get('for_each');
  const checkCount = (length: number): void => {
    if (length > LIMITS.instances)
      throw pastLimit(`This makes more than the limit of ${LIMITS.instances} instances.`, block.at);
    scope.run.spend(length * INSTANCE_STEPS);
  };
  if (count) {
    const length = evaluateAs(asInteger, count.expression, scope);
    if (length < 0) throw placed(invalid('count cannot be negative.'), count.at);
    checkCount(length);
    return Array.from({ length }, (_, key) => ({
      key,
      suffix: suffixOf(key),
      scope: scopeWith(scope, new Map([['count', mapping('object', [['index', number(key)]])]])),
    }));
  }
  if (!forEach) return [{ suffix: '', scope }];
  const collection = evaluate(forEach.expression, scope);
  if (collection.kind !== 'set' && !('entries' in collection))
    throw placed(mismatch('a map or a set for for_each', collection), forEach.at);
  const pairs = pairsOf(collection);
  checkCount(pairs.length);
  return pairs.map((pair) => ({
    key: asText(pair[0]),
    suffix: suffixOf(asText(pair[0])),
    scope: scopeWithPair(scope, 'each', pair),
  }));
}
