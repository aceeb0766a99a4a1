import { closest, distance } from 'fastest-levenshtein';

/** The candidate that `word` is probably a slip for. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const best = closest(word, candidates);
  return distance(word, best) <= Math.max(2, Math.floor(word.length / 3)) ? best : undefined;
}

/**
 * Whether `word` is `meant` mistyped, surely enough to rest a verdict on. Real names often differ at an end or in a
 * digit, and short ones in any letter: `dockerd` and `docker`, `podman` and `pod2man`, `facter` and `factor`.
 */
export function isSlip(word: string, meant: string): boolean {
  if (word === meant || word.replace(/\D/g, '') !== meant.replace(/\D/g, '')) return false;
  let at = 0;
  while (word[at] === meant[at]) at++;
  const [start, rest] = [meant.slice(0, at), meant.slice(at)];
  const isInside = at > 0 && word.at(-1) === meant.at(-1);
  const slips: [shortest: number, isSo: boolean][] = [
    [4, word === start + rest.charAt(1) + rest.charAt(0) + rest.slice(2)],
    [5, word === start + start.slice(-1) + rest],
    [5, isInside && word === start + rest.slice(1)],
    [8, isInside && isOneEditFrom(word, meant)],
  ];
  return slips.some(([shortest, isSo]) => isSo && meant.length >= shortest);
}

/** A letter more, fewer or other, or the same letters in another order. */
export function isOneEditFrom(word: string, other: string): boolean {
  const edits = distance(word, other);
  return edits === 1 || (edits === 2 && [...word].sort().join('') === [...other].sort().join(''));
}

/** As `php8.3-fpm` and `php8.4-fpm` do. */
export function differsInVersion(one: string, other: string): boolean {
  const [shape, otherShape] = [one, other].map((name) => name.replace(/\d[\d.]*/g, '0'));
  return shape === otherShape;
}
