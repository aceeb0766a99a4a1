import { inert } from '../report/inert.js';

/** Rows as aligned lines of plain text. */
export function formatTable(rows: readonly string[][], indent = ''): string {
  const cells = rows.map((row) => row.map((cell) => inert(cell).replace(/\s+/g, ' ')));
  const widthOf = (column: number): number =>
    Math.max(...cells.map((row) => (column < row.length - 1 ? (row[column]?.length ?? 0) : 0)));
  return cells
    .map((row) => (indent + row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ')).trimEnd())
    .join('\n');
}
