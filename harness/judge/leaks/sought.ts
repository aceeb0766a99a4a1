// Which known secrets are looked for on the machine, and what counts as having found one.
import { MASK, Masker } from '../../source/masking/masker.js';
import type { NamedSecret } from '../../source/masking/secret.js';
import { isPlaceholder, isSecretName, splitName } from '../../source/masking/secret-names.js';

/** Teams mark these as sensitive too, but a machine cannot use one without showing it. */
const IDENTIFIER =
  /^(user|username|login|name|id|ids|host|hostname|server|endpoint|fqdn|domain|ip|ips|address|cidr|port|region|email|bucket|database|dbname|engine)$/;
const PUBLIC_KEY = /^(ssh-\w+|ecdsa-[\w-]+) |^-----BEGIN (CERTIFICATE|[A-Z ]*PUBLIC KEY)/;
const USER_DATA = /^(#cloud-|#!|## *template:|Content-Type:|MIME-Version:)/;
/** The system's own messages are full of such words and numbers. */
const ORDINARY_WORD = /^([A-Za-z][a-z]{0,11}|\d{1,6})$/;

export interface Sought extends NamedSecret {
  masker: Masker;
}

export function soughtAmong(secrets: readonly NamedSecret[]): Sought[] {
  const sought = new Map<string, Sought>();
  for (const secret of secrets) {
    const value = secret.value.trim();
    const masker = new Masker([value]);
    if (sought.has(value) || masker.linesWithSecret(value).length === 0) continue;
    if (secret.basis === 'vault' || !isOpen(secret.name, value)) sought.set(value, { ...secret, value, masker });
  }
  return [...sought.values()];
}

function isOpen(name: string, value: string): boolean {
  const isPublic = PUBLIC_KEY.test(value) && !value.includes('PRIVATE KEY');
  return isPublic || USER_DATA.test(value) || isPlaceholder(value) || IDENTIFIER.test(splitName(name).at(-1) ?? '');
}

/** The first line that gives the secret away, counted from 0. `isOwnOutput` is whether the config's commands wrote the text. */
export function firstLeakIn(
  text: string,
  { masker, value, basis }: Sought,
  { isOwnOutput = false, counts = () => true }: { isOwnOutput?: boolean; counts?: (line: string) => boolean } = {},
): { index: number; line: string } | undefined {
  const found = masker.linesWithSecret(text);
  const lines = found.length > 0 ? text.split('\n') : [];
  const mayBeChance = ORDINARY_WORD.test(value) && !(basis === 'vault' && isOwnOutput);
  return found
    .map((index) => ({ index, line: lines[index] ?? '' }))
    .find(({ line }) => counts(line) && (!mayBeChance || standsAsSecret(masker.mask(line), line === text.trim())));
}

/** As in `DB_PASSWORD=***`, `--token ***` or `://app:***@`, or as all that a file holds. */
function standsAsSecret(masked: string, isAlone: boolean): boolean {
  if (isAlone && masked === MASK) return true;
  const named = masked.matchAll(/([\w.-]{1,60})["']?(?: ?[=:] ?| )["']?\*\*\*(?![\w-])/g);
  return masked.includes(`:${MASK}@`) || [...named].some(([, name = '']) => isSecretName(name));
}
