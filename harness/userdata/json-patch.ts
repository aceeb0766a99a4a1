import { isDeepStrictEqual } from 'node:util';
import type { Location } from '../source/location.js';
import { type ConfigNode, type ConfigValue, type MapNode, nodeAt, plainValue } from './config-node.js';
import { LIMITS, LimitError } from './limits.js';
import { computedScalar } from './yaml.js';

/** The config after a `#cloud-config-jsonp` part, or undefined when the patch cannot be applied. */
export async function applyJsonPatch(config: MapNode, text: string, location: Location): Promise<MapNode | undefined> {
  const { applyOperation } = (await import('fast-json-patch')).default;
  let value = plainValue(config);
  let copied = 0;
  try {
    for (const operation of JSON.parse(text.trimStart().replace(/^#cloud-config-jsonp/, ''))) {
      value = applyOperation(value, operation, true).newDocument;
      // Each copy can double the config.
      if (operation.op === 'copy') copied += JSON.stringify(value).length;
      if (copied > LIMITS.bytes) throw new LimitError(`its patch copies more than ${LIMITS.bytes >> 20} MiB`, location);
    }
  } catch (error) {
    if (error instanceof LimitError) throw error;
    return undefined;
  }
  const patched = toNode(value, config, location, 0);
  return patched.kind === 'map' ? patched : undefined;
}

/** What the patch left alone keeps its place in the source. */
function toNode(value: ConfigValue, old: ConfigNode | undefined, location: Location, depth: number): ConfigNode {
  if (depth > LIMITS.depth) throw new LimitError(`its patch nests deeper than ${LIMITS.depth} levels`, location);
  if (old && isDeepStrictEqual(plainValue(old), value)) return old;
  if (Array.isArray(value)) {
    return {
      kind: 'list',
      location,
      items: value.map((item, at) => toNode(item, nodeAt(old, at), location, depth + 1)),
    };
  }
  if (typeof value !== 'object' || value === null || value instanceof Date || Buffer.isBuffer(value)) {
    return computedScalar(value, location);
  }
  const entries = Object.entries(value).map(([name, item]) => {
    const before = old?.kind === 'map' ? old.entries.get(name) : undefined;
    const key = before?.key ?? computedScalar(name, location);
    return [name, { key, value: toNode(item, before?.value, location, depth + 1) }] as const;
  });
  return { kind: 'map', location, entries: new Map(entries) };
}
