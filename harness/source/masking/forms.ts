import { bytesOf, readingsOf } from './unescape.js';

/** One way in which a secret can stand in a text, as bytes. */
export interface Form {
  text: string;
  /** It is all of the secret, not one of its lines. */
  isWhole: boolean;
  /** In base64 or hexadecimal, where short stretches recur by chance. */
  isEncoded: boolean;
}

/** To mask anything shorter wherever it stands would blot out ordinary words and numbers. */
export const SHORTEST_SECRET = 4;
const SHORTEST_ENCODED = 6;
/** Each encoding multiplies the forms, and what is this long is a document that is encoded already. */
const LONGEST_ENCODED_TWICE = 4096;

export function formsOf(secret: string): Form[] {
  const whole = bytesOf(secret.trim());
  // Logs and YAML put something before each line of a key.
  const lines = secret.split('\n').map((line) => bytesOf(line.trim()));
  // As SQL, YAML, CSV and systemd escape these signs.
  const doubled = [...`'"$%`].map((sign) => whole.split(sign).join(sign + sign));
  const forms = (texts: string[], shortest: number, marks: Omit<Form, 'text'>): Form[] =>
    [...new Set(texts)].filter(({ length }) => length >= shortest).map((text) => ({ text, ...marks }));
  return [
    ...forms([...unescaped(whole), ...doubled], SHORTEST_SECRET, { isWhole: true, isEncoded: false }),
    ...forms(lines.length > 1 ? lines.flatMap(unescaped) : [], SHORTEST_SECRET, { isWhole: false, isEncoded: false }),
    ...forms(encodingsOf(secret.trim()), SHORTEST_ENCODED, { isWhole: true, isEncoded: true }),
  ];
}

/** What looks like an escape in the secret itself is undone along with those around it. */
function unescaped(bytes: string): string[] {
  return Array.from(readingsOf(bytes), ({ text }) => text);
}

function encodingsOf(secret: string): string[] {
  const once = [...inBase64(secret), Buffer.from(secret).toString('hex')];
  if (secret.length > LONGEST_ENCODED_TWICE) return once;
  const quoted = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(Buffer.from(secret).toString())];
  return [...once, inBase32(secret), ...[...quoted, ...inBase64(secret)].flatMap(inBase64)];
}

function inBase64(text: string): string[] {
  const bytes = Buffer.from(text);
  // Inside a longer text, such as `user:password`, only the groups of three bytes that it fills are its own.
  const inside = [0, 1, 2].map((skipped) =>
    bytes.toString('base64', skipped, bytes.length - ((bytes.length - skipped) % 3)),
  );
  return [bytes.toString('base64').replace(/=+$/, ''), ...inside];
}

function inBase32(text: string): string {
  const bits = Array.from(Buffer.from(text), (byte) => byte.toString(2).padStart(8, '0')).join('');
  const groups = bits.match(/.{5}/g) ?? [];
  return groups.map((group) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.charAt(Number.parseInt(group, 2))).join('');
}
