/** A command line that a person can paste into a POSIX shell. */
export function shellCommand(argv: readonly string[], env: Record<string, string> = {}): string {
  return [...Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`), ...argv.map(quote)].join(' ');
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
