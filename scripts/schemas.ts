import * as z from 'zod';
import { reportSchema } from '../harness/report/json-schema.js';
import { DEEPEST_MERGED, TAKEN_WHOLE } from '../harness/scenario/merge.js';
import { scenarioSchema } from '../harness/scenario/schema.js';
import { stepSchema } from '../harness/scenario/step-schema.js';

// Draft 7 is what editors know best.
const options = { io: 'input', target: 'draft-7' } as const;

// zod does not describe what a preprocessor accepts.
function addShortForms({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: unknown;
  jsonSchema: z.core.JSONSchema.BaseSchema;
}): void {
  if (zodSchema === stepSchema) jsonSchema.anyOf = [...(jsonSchema.anyOf ?? []), { const: 'reboot' }];
}

type Schema = z.core.JSONSchema.BaseSchema;

/** Beside `extends`, a map may leave keys to its base, and `null` drops what is inherited. */
function inheriting(schema: Schema, depth = 0): Schema {
  const orNull = (part: Schema): Schema => ({ description: part.description, anyOf: [part, { type: 'null' }] });
  const below = (part: unknown): Schema => orNull(inheriting(part as Schema, depth + 1));
  const { properties, additionalProperties: rest, anyOf } = schema;
  if (depth > DEEPEST_MERGED) return schema;
  const merged = Object.entries(properties ?? {}).map(([key, part]) => [
    key,
    TAKEN_WHOLE.includes(key) ? orNull(part as Schema) : below(part),
  ]);
  return {
    ...schema,
    required: undefined,
    anyOf: anyOf?.map((form) => inheriting(form, depth)),
    properties: properties && Object.fromEntries(merged),
    additionalProperties: typeof rest === 'object' ? below(rest) : rest,
  };
}

const { $schema, definitions, ...whole } = z.toJSONSchema(scenarioSchema, { ...options, override: addShortForms });

/** The files of schemas/, by name. */
export default {
  'scenario.json': {
    title: 'A bootcheck scenario',
    $schema,
    definitions,
    ...inheriting(whole),
    if: { required: ['extends'] },
    else: whole,
  },
  'result.json': { title: "bootcheck's results", ...z.toJSONSchema(reportSchema, options) },
};
