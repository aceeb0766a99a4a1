import * as z from 'zod';
import { KINDS } from '../../harness/checks/kinds.js';
import { valueMatcher } from '../../harness/checks/matching/matcher.js';
import { reportSchema } from '../../harness/report/json-schema.js';
import { scenarioSchema } from '../../harness/scenario/schema.js';
import { code, page, table } from './markdown.js';

type Schema = z.core.JSONSchema.BaseSchema;
type Key = [name: string, schema: Schema];

const TYPES: Record<string, string> = { string: 'text', integer: 'number', object: 'map' };
const LINKS: Record<string, string> = { check: '[check](checks.md)', matcher: '[matcher](checks.md#matchers)' };
const MOST_CHOICES = 10;

const keysOf = ({ properties = {} }: Schema): Key[] => Object.entries(properties) as Key[];
const formsOf = (schema: Schema): Schema[] => schema.anyOf?.flatMap(formsOf) ?? [schema];

export function scenarioPage(): string {
  return page(
    'Scenario keys',
    'the descriptions in the schemas',
    '[Scenarios](../scenarios.md) shows these in use. Give one of `user_data`, `parts` and `terraform`. A duration is ' +
      'written as `90s`, `5m` or `1m30s`. Keys in bold are required.',
    ...sectionsOf(jsonOf(scenarioSchema)),
  );
}

export function resultPage(): string {
  return page(
    'Results as JSON',
    'harness/report/json-schema.ts',
    'This is what `--json` prints and `result.json` holds. Its JSON Schema is `schemas/result.json` in the package. ' +
      'Keys in bold are always there, and keys may be added within a version.',
    ...sectionsOf(jsonOf(reportSchema)),
  );
}

export function checksPage(): string {
  const kinds = Object.entries(KINDS).map(([name, kind]) => ({ name, ...kind, keys: keysOf(jsonOf(kind.schema)) }));
  const isCommon = ([name]: Key): boolean => kinds.every(({ schema }) => name in schema.shape);
  const { $defs: { matcher = {} } = {} } = jsonOf(z.object({ valueMatcher }));
  return page(
    'Kinds of check',
    'the descriptions in harness/checks/',
    '[Checks](../checks.md) shows these in use. A check needs at least one of the assertions, which are in bold. ' +
      'Every kind takes these keys:',
    keyTable(kinds[0]?.keys.filter(isCommon) ?? []),
    ...kinds.flatMap(({ name, keys, assertions }) => [
      `## ${name}`,
      keyTable(
        keys.filter((key) => !isCommon(key)),
        assertions,
      ),
    ]),
    '## Matchers',
    'A bare value means `equals`, and every operator of a map has to hold. Against a list, a bare value, a bare list ' +
      'and `contains` mean "has these items", and the operators for text hold if one item satisfies them.',
    keyTable(formsOf(matcher).flatMap(keysOf)),
  );
}

function jsonOf(schema: z.ZodType): Schema {
  const json = z.toJSONSchema(schema, { io: 'input' });
  // A lazy schema refers to its definition through another.
  const direct = (key: string, value: string): unknown =>
    (key === '$ref' && json.$defs?.[value.replace(/.*\//, '')]?.$ref) || value;
  return JSON.parse(JSON.stringify(json), direct);
}

/** A table for this map, and then for each map within it. A table is written once. */
function sectionsOf(schema: Schema, path = '', seen = new Map<string, string>()): string[] {
  // A value such as {env: NAME} is told in the row of its key.
  const maps = formsOf(schema).filter((form) => keysOf(form).length > (path.endsWith('*') ? 1 : 0));
  const own = maps.flatMap((map) => {
    const keys = keysOf(map);
    const [first, { const: value } = {} as Schema] = keys[0] ?? [];
    const form = maps.length > 1 ? ` with ${code(typeof value === 'string' ? `${first}: ${value}` : first)}` : '';
    const title = `${code(path)}${form}`;
    const text = keyTable(keys, map.required);
    const earlier = seen.get(text);
    if (earlier) return [`## ${title}`, `It has the keys of ${earlier}.`];
    seen.set(text, title);
    const within = keys.flatMap(([name, each]) => sectionsOf(each, path ? `${path}.${name}` : name, seen));
    return [path && `## ${title}`, text, ...within];
  });
  const members = formsOf(schema).flatMap(({ items, additionalProperties: rest }) => [
    ...(typeof items === 'object' ? sectionsOf(items as Schema, `${path}[]`, seen) : []),
    ...(typeof rest === 'object' ? sectionsOf(rest, `${path}.*`, seen) : []),
  ]);
  return [...own, ...members];
}

function keyTable(keys: Key[], bold: string[] = []): string {
  const rows = keys.map(([name, schema]) => {
    const usual = typeof schema.default === 'object' ? undefined : schema.default;
    return [
      bold.includes(name) ? `**${code(name)}**` : code(name),
      typeOf(schema),
      [schema.description, usual !== undefined && `Default: ${usual}.`].filter(Boolean).join(' '),
    ];
  });
  return table(['key', 'value', 'meaning'], rows);
}

function typeOf(schema: Schema): string {
  const names = formsOf(schema).flatMap(({ $ref, type, items, enum: choices, const: only, allOf }): string[] => {
    if (allOf) return allOf.map(typeOf);
    if ($ref) return [LINKS[$ref.replace(/.*\//, '')] ?? 'any'];
    if (only !== undefined) return [code(only)];
    if (choices && choices.length <= MOST_CHOICES) return choices.map(code);
    if (type === 'array') return [`list (${typeOf(items as Schema)})`];
    return [type ?? 'any'].flat().map((name) => TYPES[name] ?? name);
  });
  return [...new Set(names)].join(', ');
}
