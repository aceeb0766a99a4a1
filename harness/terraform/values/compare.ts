import { primitiveText } from './expect.js';
import { compareText, known, type Sequence, sequence, type Value } from './value.js';

/** A text that two values share exactly when they are equal. */
export function identity(given: Value): string {
  const value = known(given);
  if ('items' in value) return `${value.kind}[${value.items.map((item) => `${identity(item)};`).join('')}]`;
  if ('entries' in value) {
    const members = Array.from(value.entries, ([key, member]) => `${key.length}:${key}=${identity(member)};`);
    return `${value.kind}<${members.join('')}>`;
  }
  return value.kind === 'string' ? JSON.stringify(value.text) : (primitiveText(value) ?? '~');
}

export function equal(a: Value, b: Value): boolean {
  if (known(a).kind !== known(b).kind) return false;
  return a.kind === 'string' && b.kind === 'string' ? a.text === b.text : identity(a) === identity(b);
}

export function withoutRepeats(items: readonly Value[]): Value[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(identity(item)).size);
}

/** `items` must already have one type. */
export function setOf(items: readonly Value[]): Sequence {
  const keyed = withoutRepeats(items).map((item) => ({
    item,
    key: item.kind === 'string' ? item.text : sortKey(item),
  }));
  keyed.sort((a, b) => {
    if (a.item.kind === 'null' || b.item.kind === 'null') return a.item.kind === 'null' ? 1 : -1;
    if (a.item.kind === 'number' && b.item.kind === 'number') return a.item.number.compare(b.item.number);
    return compareText(a.key, b.key);
  });
  return sequence(
    'set',
    keyed.map(({ item }) => item),
  );
}

// Terraform orders a set of collections by a text of their members, so 10 comes before 9.
function sortKey(value: Value): string {
  if ('items' in value)
    return `${value.items.map((item) => `${sortKey(item)};`).join('')}${value.kind === 'tuple' ? '>' : ']'}`;
  if (!('entries' in value)) return identity(value);
  const keyText = (key: string): string => (value.kind === 'map' ? `${JSON.stringify(key)}:` : '');
  return `${Array.from(value.entries, ([key, member]) => `${keyText(key)}${sortKey(member)};`).join('')}}`;
}
