import type { Location } from '../source/location.js';
import type { ConfigNode } from './config-node.js';

export interface ListedName {
  name: string;
  location: Location;
  /** What a map says of it. */
  details?: ConfigNode;
  /** It comes from a text with a jinja expression, so only the guest knows it. */
  jinja?: boolean;
}

/** Users or groups, from `a, b`, `[a, b]`, `{a: ..., b: ...}` or a mixture. */
export function listedNames(node: ConfigNode | undefined): ListedName[] {
  if (node?.kind === 'list') return node.items.flatMap(listedNames);
  if (node?.kind === 'map')
    return Array.from(node.entries, ([name, { key, value }]) => ({ name, location: key.location, details: value }));
  if (typeof node?.value !== 'string') return [];
  return node.value.split(',').map((name) => ({ name: name.trim(), location: node.location, jinja: node.jinja }));
}
