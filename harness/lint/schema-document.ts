/** The keywords of cloud-init's draft-04 schema that lint reads. */
export interface SchemaNode {
  $ref?: string;
  $defs?: Record<string, SchemaNode>;
  type?: string | string[];
  enum?: unknown[];
  properties?: Record<string, SchemaNode>;
  patternProperties?: Record<string, SchemaNode>;
  additionalProperties?: boolean | SchemaNode;
  required?: string[];
  items?: SchemaNode | SchemaNode[];
  allOf?: SchemaNode[];
  anyOf?: SchemaNode[];
  oneOf?: SchemaNode[];
  deprecated?: boolean;
  deprecated_version?: string;
  deprecated_description?: string;
  changed?: boolean;
  changed_version?: string;
  changed_description?: string;
  [keyword: string]: unknown;
}

export interface CloudConfigSchema {
  root: SchemaNode;
  /** For each top-level key, the schemas that its value must meet. */
  keys: Map<string, SchemaNode[]>;
  /** Whether `keys` is all that cloud-init knows. Before 23.4 the schema named only some. */
  closed: boolean;
}

/** Limit: cloud-init's schema. */
export const MAX_SCHEMA_BYTES = 2 * 1024 * 1024;

export function parseSchema(json: string): CloudConfigSchema {
  if (json.length > MAX_SCHEMA_BYTES) throw new Error(`it is larger than ${MAX_SCHEMA_BYTES >> 20} MiB`);
  const root: SchemaNode = Object(JSON.parse(json));
  const keys = new Map<string, SchemaNode[]>();
  for (const module of [...(Array.isArray(root.allOf) ? root.allOf : []), root]) {
    for (const [key, schema] of Object.entries(resolveRef(root, Object(module)).properties ?? {})) {
      keys.set(key, [...(keys.get(key) ?? []), schema]);
    }
  }
  if (!keys.has('runcmd')) throw new Error('it does not describe `runcmd`');
  return { root, keys, closed: root.additionalProperties === false };
}

/** Follows one `$ref` inside the document. Nothing is ever fetched. */
export function resolveRef(root: SchemaNode, schema: SchemaNode): SchemaNode {
  if (typeof schema.$ref !== 'string') return schema;
  const steps = schema.$ref.split('/').slice(1);
  return Object(steps.reduce<unknown>((node, step) => Object(node)[step.replaceAll('~1', '/')], root));
}
