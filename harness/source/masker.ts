export const MASK = '***';

// Masking anything shorter would blot out ordinary words and numbers.
const SHORTEST_SECRET = 4;

/** Hides secret values, as they are and in the encodings that they usually travel in. */
export class Masker {
  readonly #forms = new Set<string>();
  #pattern?: RegExp;

  constructor(secrets: Iterable<string> = []) {
    this.add(secrets);
  }

  add(secrets: Iterable<string>): void {
    for (const secret of secrets) {
      if (secret.trim().length < SHORTEST_SECRET) continue;
      for (const form of formsOf(secret.trim())) if (form.length >= SHORTEST_SECRET) this.#forms.add(form);
    }
    this.#pattern = undefined;
  }

  mask(text: string): string {
    if (this.#forms.size === 0) return text;
    this.#pattern ??= new RegExp(
      [...this.#forms]
        .sort((a, b) => b.length - a.length)
        .map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
        .join('|'),
      'g',
    );
    return text.replace(this.#pattern, MASK);
  }
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [
    secret,
    // Logs and YAML indent each line of a key on its own.
    ...secret.split('\n').map((line) => line.trim()),
    JSON.stringify(secret).slice(1, -1),
    // How `set -x` and Python's repr write a single quote.
    secret.replaceAll("'", "'\\''"),
    secret.replaceAll('\\', '\\\\').replaceAll("'", "\\'"),
    encodeURIComponent(bytes.toString()),
    bytes.toString('base64').replace(/=+$/, ''),
  ];
}
