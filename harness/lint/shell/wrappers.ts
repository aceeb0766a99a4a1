import { posix } from 'node:path';
import type { Word } from 'unbash';

export interface Wrapping {
  /** The program and its arguments, without the wrappers. */
  words: Word[];
  /** Programs that only start the next one, such as `sudo` and `env`. */
  wrappers: string[];
  /** Whom it runs as, when that is not root. */
  user?: string;
}

/** Each wrapper's options that take a value. */
const WRAPPERS = new Map([
  ['sudo', /^(-[a-zA-Z]*[ugCDp]|--user|--group)$/],
  ['env', /^-[uC]$/],
  ['nice', /^-n$/],
  ['timeout', /^-[ks]$/],
  ['nohup', /^$/],
  ['exec', /^-a$/],
  ['cloud-init-per', /^$/],
]);
const OPERANDS: Record<string, number> = { timeout: 1, 'cloud-init-per': 2 };

export function unwrap(all: Word[]): Wrapping {
  const wrappers: string[] = [];
  let user: string | undefined;
  let start = 0;
  for (;;) {
    const name = posix.basename(all[start]?.value ?? '');
    const takesValue = WRAPPERS.get(name);
    if (!takesValue) break;
    let next = start + 1;
    for (let word = all[next]?.value; word && /^-|^\w+=/.test(word); word = all[next]?.value) {
      if (name === 'sudo' && /^(-[a-zA-Z]*u|--user)$/.test(word)) user = all[next + 1]?.value;
      next += takesValue.test(word) ? 2 : 1;
    }
    next += OPERANDS[name] ?? 0;
    if (next >= all.length) break;
    wrappers.push(name);
    start = next;
  }
  const words = all.slice(start);
  if (/^(su|runuser)$/.test(words[0]?.value ?? '')) {
    const values = words.map(({ value }) => value);
    user = values.find(
      (value, index) => index > 0 && !value.startsWith('-') && !/^-[a-z]*[csg]$/.test(values[index - 1] ?? ''),
    );
  }
  return { words, wrappers, user: user === 'root' ? undefined : user };
}
