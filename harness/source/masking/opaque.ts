// What a guest can make of a secret that no longer has its letters. Nobody reads these, so masking them costs nothing.
import { createHash } from 'node:crypto';
import type { Stretch } from './pieces.js';

/** How a password's hash begins. */
export const HASH_SCHEME = String.raw`\$(\d[a-z]?|g?y|apr1|argon2\w*|pbkdf2[\w-]*|scrypt|sha1|md5)\$|\{[A-Z][A-Z\d-]+\}|SCRAM-SHA-\d+\$|grub\.pbkdf2\.|md5(?=[\da-f]{32}\b)|\*(?=[\dA-F]{40}\b)`;
const SALTED = new RegExp(String.raw`(?:${HASH_SCHEME})(?<rest>[\w./+=,$:-]{20,})`, 'g');
/** A hash has these, and a path or a variable's name does not. */
const MIXED = [/[A-Za-z\d.+/]{20}/, /\d[A-Za-z]/];
/** gzip, bzip2, xz, zstd and zip, in base64 that may be wrapped. */
const PACKED = /(?:H4sI|QlpoO|\/Td6WFoA|KLUv\/|UEsDB)(?=[\w+/]{16})(?:[\w+/]{50,}\r?\n[ \t]*)*[\w+/]*/g;
const ALGORITHMS = ['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512'];
/** A digest is known by its start, since it is often cut. */
const START = 12;
const ENCODED = /[A-Za-z\d+/]{12,}/g;
const HEXADECIMAL = /[\da-f]{12,}/gi;

export class OpaqueFinder {
  readonly #starts = new Set<string>();

  constructor(secrets: readonly string[]) {
    // `echo` adds a line end.
    for (const text of secrets.flatMap((secret) => [secret, `${secret}\n`]))
      for (const algorithm of ALGORITHMS) {
        const digest = createHash(algorithm).update(text).digest();
        for (const encoding of ['hex', 'base64'] as const) this.#starts.add(startOf(digest.toString(encoding)));
      }
  }

  /** The secrets' digests, and whatever is salted or compressed, since that may be of any of them. */
  *find(text: string): Generator<Stretch> {
    const ending = ({ index, 0: all }: RegExpExecArray, { length } = all): Stretch => ({
      start: index + all.length - length,
      end: index + all.length,
      isWhole: false,
    });
    for (const pattern of [ENCODED, HEXADECIMAL])
      for (const match of text.matchAll(pattern)) if (this.#starts.has(startOf(match[0]))) yield ending(match);
    for (const match of text.matchAll(SALTED))
      if (MIXED.every((sign) => sign.test(match.groups?.rest ?? ''))) yield ending(match, match.groups?.rest);
    for (const match of text.matchAll(PACKED)) yield ending(match);
  }
}

function startOf(digest: string): string {
  return digest.slice(0, START).toLowerCase();
}
