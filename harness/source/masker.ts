export const MASK = '***';

// Masking anything shorter would blot out ordinary words and numbers.
const SHORTEST_SECRET = 4;
const SHORTEST_PIECE = 8;

/** Hides secret values, as they are and in the encodings that they usually travel in. */
export class Masker {
  readonly #forms = new Set<string>();

  constructor(secrets: Iterable<string> = []) {
    for (const secret of secrets) {
      if (secret.trim().length < SHORTEST_SECRET) continue;
      for (const form of formsOf(secret.trim())) if (form.length >= SHORTEST_SECRET) this.#forms.add(form);
    }
  }

  // No regular expression: a long secret is too large for one, and the error would quote it.
  mask(text: string): string {
    const found: { start: number; end: number }[] = [];
    for (const form of this.#forms) {
      for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length))
        found.push({ start, end: start + form.length });
    }
    let masked = '';
    let done = 0;
    for (const { start, end } of found.sort((a, b) => a.start - b.start)) {
      if (start >= done) masked += text.slice(done, start) + MASK;
      done = Math.max(done, end);
    }
    return masked + text.slice(done);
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
    ...base64Forms(bytes),
  ];
}

function base64Forms(bytes: Buffer): string[] {
  const whole = bytes.toString('base64').replace(/=+$/, '');
  // Inside a longer text, such as `user:password`, only the groups of three bytes that it fills are its own.
  const inside = [0, 1, 2].map((skipped) =>
    bytes.toString('base64', skipped, bytes.length - ((bytes.length - skipped) % 3)),
  );
  // The base64 program wraps its output.
  const lines = whole.match(/.{1,76}/g) ?? [];
  return [whole, ...[...inside, ...lines].filter((piece) => piece.length >= SHORTEST_PIECE)];
}
