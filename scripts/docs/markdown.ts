export const code = (text: unknown): string => `\`${text}\``;
export const codes = (texts: Iterable<unknown>): string => [...texts].map(code).join(', ');

export function table(heads: string[], rows: (string | undefined)[][]): string {
  return [heads, heads.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell = '') => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

/** `source` is where to edit its words. */
export function page(title: string, source: string, ...blocks: string[]): string {
  const mark = `<!-- Written by \`make docs\` from ${source}. -->`;
  return `${[mark, `# ${title}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}
