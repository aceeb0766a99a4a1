import { printable } from '../source/printable.js';

// A CI runner takes orders from a job's output: `::name::` after leading space, `##[name]` and `##vso[name]` anywhere.
// .NET's comparisons skip many characters outside ASCII, so these skip all. No command starts with a digit, as `::1` does.
const LINE_COMMAND = /(?<![^\n])([^\n!-~]*):(?=[\x80-\uffff]*:(?!\d))/g;
const INLINE_COMMAND = /\[(?<=#[\x80-\uffff]*#[a-zA-Z\x80-\uffff]*\[)/g;

/** Breaks each CI command by spelling one of its characters in the way of the surrounding format. */
export function withoutCommands(text: string, spell: (character: string) => string): string {
  return text.replace(LINE_COMMAND, (_, space) => space + spell(':')).replace(INLINE_COMMAND, spell);
}

/** Text that can drive neither a terminal nor a CI runner. */
export function inert(text: string): string {
  return withoutCommands(printable(text), (character) => `\\${character}`);
}

/** A copy of plain data in which all text is inert. */
export function inertCopy<T>(data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === 'string' ? inert(value) : value));
}
