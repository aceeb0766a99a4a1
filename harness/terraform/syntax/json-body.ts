import type { Location } from '../../source/location.js';
import { MappedText } from '../../source/mapped-text.js';
import { Fault, syntaxFault } from '../faults.js';
import { string, unplaced, type Value } from '../values/value.js';
import { LABEL_COUNTS } from './block-shapes.js';
import { parseLoneExpression } from './body.js';
import { parseJson } from './json.js';
import { parseTemplate } from './template.js';
import type { Block, Body, Expression } from './tree.js';

/** The blocks of a .tf.json file. */
export function parseJsonBlocks(source: MappedText): Block[] {
  const root = parseJson(source, mayNameBlocks);
  const at = source.locate(0) ?? { file: '' };
  if (!('entries' in root)) throw syntaxFault('Expected a JSON object.', at);
  return [...LABEL_COUNTS].flatMap(([type, count]) => blocksOf(type, root.entries.get(type), count, at));
}

/** Such a key may be repeated, once for each block. */
function mayNameBlocks([type = '', ...rest]: readonly string[]): boolean {
  return rest.length <= (LABEL_COUNTS.get(type) ?? Number.POSITIVE_INFINITY) || type === 'resource' || type === 'data';
}

function blocksOf(
  type: string,
  value: Value | undefined,
  count: number,
  outer: Location,
  labels: string[] = [],
): Block[] {
  const at = value?.at ?? outer;
  if (value && 'items' in value) return value.items.flatMap((item) => blocksOf(type, item, count, at, labels));
  if (!value || !('entries' in value)) return [];
  const members = [...value.entries].filter(([name]) => name !== '//');
  if (labels.length < count)
    return members.flatMap(([name, inner]) => blocksOf(type, inner, count, at, [...labels, name]));
  return [{ at, type, labels, ...bodyOf(type, members, at) }];
}

/** Only a provider knows which of its keys are blocks, so an object is offered both as an argument and as a block. */
function bodyOf(type: string, members: [string, Value][], outer: Location): Body {
  const attributes = members.map(([name, value]) => {
    const at = value.at ?? outer;
    return [name, { at, expression: argumentOf(type, name, value, at) }] as const;
  });
  const inner = members.filter(([name]) => type !== 'variable' || name === 'validation');
  return {
    attributes: new Map(attributes),
    blocks: inner.flatMap(([name, value]) => blocksOf(name, value, name === 'dynamic' ? 1 : 0, outer)),
  };
}

function argumentOf(type: string, name: string, value: Value, at: Location): Expression {
  if (value.kind === 'string' && ['variable.type', 'dynamic.iterator'].includes(`${type}.${name}`))
    return parseLoneExpression(MappedText.computed(value.text, at));
  const isLiteral = type === 'variable' || (type === 'output' && name === 'description');
  return isLiteral ? { kind: 'literal', at, value: unplaced(value) } : expressionOf(value, at);
}

/** Each string is a template, and so is each key. */
function expressionOf(value: Value, outer: Location): Expression {
  const at = value.at ?? outer;
  if ('items' in value) return { kind: 'tuple', at, items: value.items.map((item) => expressionOf(item, at)) };
  if ('entries' in value) {
    const entries = Array.from(value.entries, ([key, member]) => ({
      key: expressionOf(string(key), member.at ?? at),
      value: expressionOf(member, at),
    }));
    return { kind: 'object', at, entries };
  }
  if (value.kind !== 'string') return { kind: 'literal', at, value };
  const { parts, errors } = parseTemplate(MappedText.computed(value.text, at));
  if (errors.length > 0) throw new Fault(errors);
  return { kind: 'template', at, parts };
}
