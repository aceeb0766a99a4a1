import { readFileSync, statSync } from 'node:fs';
import { codeFrameColumns } from '@babel/code-frame';
import type { Location } from '../source/location.js';

const LONGEST_LINE = 160;

/** Gives the code frame of a place, reading each file once. `clean` sees whole lines, before long ones are cut. */
export function frameReader(clean: (text: string) => string): (location: Partial<Location>) => string | undefined {
  const files = new Map<string, string[]>();
  return ({ file, line }) => {
    // A variable file that does not parse has secrets that nobody knows of yet.
    if (file === undefined || line === undefined || /\.tfvars(\.json)?$/.test(file)) return undefined;
    const lines = files.get(file) ?? readLines(file);
    files.set(file, lines);
    if (line > lines.length) return undefined;
    const first = Math.max(1, line - 1);
    const shown = lines.slice(first - 1, line).map((text) => fitLine(clean(text)));
    return codeFrameColumns(
      '\n'.repeat(first - 1) + shown.join('\n'),
      { start: { line } },
      { linesAbove: 1, linesBelow: 0 },
    );
  };
}

function readLines(file: string): string[] {
  try {
    const text = statSync(file).isFile() ? readFileSync(file, 'utf8') : '\0';
    return text.includes('\0') ? [] : text.split(text.includes('\n') ? /\r?\n/ : '\r');
  } catch {
    return [];
  }
}

function fitLine(text: string): string {
  const oneLine = text.replace(/[\u2028\u2029]/g, ' ');
  return oneLine.length > LONGEST_LINE ? `${oneLine.slice(0, LONGEST_LINE)}…` : oneLine;
}
