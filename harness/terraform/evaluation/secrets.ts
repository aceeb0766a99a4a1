import type { NamedSecret } from '../../source/masking/secret.js';
import { isPlaceholder, isSecretName } from '../../source/masking/secret-names.js';
import { primitiveText } from '../values/expect.js';
import { mapMembers, membersOf, type Value } from '../values/value.js';

/** The secrets that one evaluation has met. */
export class Secrets {
  /** All that is to be masked. */
  readonly values = new Set<string>();
  /** Masked too, though they may be no secrets. What is computed from them stays readable. */
  readonly doubtful = new Set<string>();
  readonly named = new Map<string, NamedSecret>();
  /** Collections share their members, and a loop passes the same one many times. */
  readonly #searched = new WeakSet<object>();

  /** Marks all of `value` as sensitive, as Terraform would, and keeps its strings and numbers. */
  conceal(value: Value, name?: string, basis: NamedSecret['basis'] = 'marked'): Value {
    const marked = mark(value);
    this.#keep(value, name, basis);
    return marked;
  }

  /** Keeps what is named like a secret, in `value` or as `value`. It gets no mark, which `issensitive()` would show. */
  guess(name: string, value: Value): void {
    const key = name.split('.').at(-1) ?? '';
    if (value.kind === 'string' && isSecretName(key) && !isPlaceholder(value.text)) this.#keep(value, name, 'guessed');
    const members = 'items' in value ? value.items : 'entries' in value ? value.entries : undefined;
    if (!members || this.#searched.has(members)) return;
    this.#searched.add(members);
    const holdsSecrets = isSecretName(key) || isSecretName(key.replace(/s$/i, ''));
    for (const [index, member] of members.entries()) {
      this.guess(`${name}.${index}`, member);
      // A list of `secrets` may as well hold their names, so its members are only masked.
      if (holdsSecrets && member.kind === 'string' && !isPlaceholder(member.text) && !readsAsName(member.text))
        this.values.add(member.text);
    }
  }

  /** Whether what is computed from this value gives a secret away. */
  areIn(value: Value): boolean {
    if (value.sensitive) return true;
    if (value.kind !== 'string') return false;
    if (this.values.has(value.text)) return true;
    for (const { basis, value: secret } of this.named.values())
      if (basis === 'guessed' && value.text.includes(secret)) return true;
    return false;
  }

  #keep(value: Value, name: string | undefined, basis: NamedSecret['basis']): void {
    if ('entries' in value)
      for (const [key, member] of value.entries) this.#keep(member, name && `${name}.${key}`, basis);
    else for (const member of membersOf(value)) this.#keep(member, name, basis);
    const text = value.kind === 'string' || value.kind === 'number' ? primitiveText(value) : undefined;
    if (!text) return;
    this.values.add(text);
    const known = this.named.get(text);
    if (name && (!known || (known.basis === 'guessed' && basis === 'marked')))
      this.named.set(text, { value: text, name, basis });
  }
}

function mark(value: Value): Value {
  return { ...mapMembers(value, mark), sensitive: true };
}

function readsAsName(text: string): boolean {
  return /^[a-z]+([-_/.][a-z]+)+$/i.test(text) && isSecretName(text);
}
