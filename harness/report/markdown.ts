// All that a user or a guest wrote goes in code, where nothing becomes a link or a tag.
import { printable } from '../source/printable.js';

// GitHub drops a step's whole summary when it is larger than 1 MiB.
/** Limit: GitHub's job summary. */
const MAX_SUMMARY_BYTES = 900 * 1024;

/** As many of the blocks as GitHub takes. */
export function summaryOf(blocks: readonly string[]): string {
  let bytes = 0;
  const fitting = blocks.filter((block) => {
    bytes += Buffer.byteLength(block);
    return bytes <= MAX_SUMMARY_BYTES;
  });
  return `${fitting.join('')}${fitting.length < blocks.length ? "\nThe rest does not fit here. It is in the job's log.\n" : ''}\n`;
}

export function tableRow(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`;
}

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  return `${fence} ${printable(text).replace(/\s+/g, ' ')} ${fence}`;
}

export function codeBlock(text: string, language = 'text'): string {
  const fence = fenceFor(text, 3);
  return `\n${fence}${language}\n${printable(text)}\n${fence}\n`;
}

function fenceFor(text: string, shortest: number): string {
  const runs: string[] = printable(text).match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}
