import type { Report, Result } from '../source/result.js';
import { withoutCommands } from './inert.js';

/** The escapes change no value: they only keep a terminal or a CI runner from acting on the document. */
export function formatJson(results: readonly Result[]): string {
  const report: Report = { version: 1, results: [...results] };
  const json = JSON.stringify(report, null, 2).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escapeCharacter);
  return `${withoutCommands(json, escapeCharacter)}\n`;
}

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
