import type { Location } from '../../source/location.js';
import { evaluateAs, pairsOf } from '../evaluation/evaluate.js';
import type { Scope } from '../evaluation/run.js';
import { attempt, invalid, placed } from '../faults.js';
import type { Block } from '../syntax/tree.js';
import { asText } from '../values/expect.js';
import { known, type Value } from '../values/value.js';
import { scopeWithPair } from './repeats.js';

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

/** The values at a dotted path of blocks that ends in an attribute. */
export function valuesAt(settings: Settings, path: string): NonNullable<ReturnType<Settings['get']>>[] {
  const steps = path.split('.');
  const name = steps.pop() ?? '';
  return steps
    .reduce((outer, type) => outer.flatMap((one) => one.blocks(type)), [settings])
    .flatMap((one) => one.get(name) ?? []);
}

/** The texts at these paths, as far as they can be evaluated. */
export function textsAt(settings: Settings, ...paths: string[]): string[] {
  return paths.flatMap((path) => attempt(() => valuesAt(settings, path).map(asText)) ?? []);
}

function expandDynamic(block: Block, type: string, scope: Scope): Settings[] {
  const collection = block.attributes.get('for_each')?.expression;
  const content = block.blocks.find((inner) => inner.type === 'content');
  if (!collection || !content) throw placed(invalid('A dynamic block needs for_each and content.'), block.at);
  const iterator = block.attributes.get('iterator')?.expression;
  const name = iterator?.kind === 'name' ? iterator.name : type;
  return evaluateAs(pairsOf, collection, scope).map((pair) => settingsOf(content, scopeWithPair(scope, name, pair)));
}
