// A very short secret is part of many words and numbers, so only its surroundings can tell it from them.
import type { Stretch } from './pieces.js';
import { isSecretName } from './secret-names.js';

/** Anything shorter is also a word or a number of most logs. */
const SHORTEST_WORD = 3;
const LOOK_BACK = 80;
/** As in `/dev/null`, `python3-dev` and `12:00:01,443`. A one-letter option may have its value right behind it. */
const JOINED_BEFORE = /(?<!\s-)[A-Za-z\d\x80-\xff]$|\w[-_.]$|\/$|\d[,:]$/;
const JOINED_AFTER = /^([-_./]?[A-Za-z\d\x80-\xff]|[,:]\d)/;
const NAME_BEFORE = /([\w.-]+)["']? ?[=:] ?["']?$|\s(--[\w-]+) ["']?$/;
const USER_IN_URL = /:\/\/[^\s/:]*:$/;

/** Where one of `secrets` is the value at a secret's name, or a word by itself. All text is bytes. */
export function* findShort(secrets: readonly string[], text: string): Generator<Stretch> {
  for (const secret of secrets) {
    for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + 1)) {
      const end = start + secret.length;
      if (JOINED_AFTER.test(text.slice(end, end + 2))) continue;
      const before = (length: number): string => text.slice(Math.max(0, start - length), start);
      const isWord = secret.length >= SHORTEST_WORD && !JOINED_BEFORE.test(before(3));
      if (isWord || (/[=: "']/.test(before(1)) && namesSecret(before(LOOK_BACK), text[end])))
        yield { start, end, isWhole: false };
    }
  }
}

function namesSecret(before: string, next?: string): boolean {
  const [, key, option] = NAME_BEFORE.exec(before) ?? [];
  return isSecretName(key ?? option ?? '') || (next === '@' && USER_IN_URL.test(before));
}
