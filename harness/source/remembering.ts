/** Reads each object once, and keeps the result for as long as the object lives. */
export function remembering<From extends object, To>(read: (from: From) => To): (from: From) => To {
  const known = new WeakMap<From, To>();
  return (from) => known.get(from) ?? (known.set(from, read(from)).get(from) as To);
}
