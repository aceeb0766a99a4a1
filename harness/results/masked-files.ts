import type { Evidence } from '../observe/evidence.js';
import type { Plan } from '../plan/plan.js';
import { MASK, type Masker } from '../source/masking/masker.js';
import { printable } from '../source/printable.js';
import { writtenLines } from '../trace/scripts.js';

/** A log keeps its escape sequences, except on a line where they split a secret, as `grep --color` does. */
export function maskLog(text: string, masker: Masker): string {
  const maskShown = (line: string): string => {
    const shown = printable(line);
    const masked = masker.mask(shown);
    return masked === shown ? line : masked;
  };
  return masker
    .mask(text)
    .split('\n')
    .map((line) => (line.includes('\x1b') ? maskShown(line) : line))
    .join('\n');
}

/** What stands in saved evidence for the values of these keys. */
const LEFT_OUT: Record<string, unknown> = {
  // They are files of their own.
  logs: {},
  // What stands near a secret in the guest's files may be another.
  texts: [],
  // A playbook's values may be secrets that no masker knows.
  tasks: [],
};
/** Their values are our own words, which a secret such as `container` must not spoil. */
const OUR_WORDS = new Set(['kind', 'ending', 'event']);

/** Saved evidence gets published where the user-data does not, so it has each of these as NUL and its index. */
export function scriptLines({ content }: Plan): string[] {
  return content ? writtenLines(content.userData) : [];
}

export function formatEvidence(evidence: Evidence, plan: Plan): string {
  const { masker } = plan;
  const indexes = new Map(scriptLines(plan).map((line, index) => [line, `\0${index}`]));
  const hide = (key: string, value: unknown): unknown => {
    if (Object.hasOwn(LEFT_OUT, key)) return LEFT_OUT[key];
    if (typeof value !== 'string' || OUR_WORDS.has(key)) return value;
    if (key === 'trace') return value.replace(/[^\n]+/g, hideInRecord);
    if (key === 'code') return hideInCode(value);
    if (masker.secrets.length === 0) return value;
    // With the template at hand, a hash would let a weak secret be guessed.
    return key === 'userDataHash' ? MASK : maskLog(value, masker);
  };
  const hideInCode = (code: string): string => {
    // As a whole, since a secret may be wrapped over lines.
    const masked = maskLog(code, masker).split('\n');
    return code
      .split('\n')
      .map((line, at) => (line && indexes.get(line)) || masked[at])
      .join('\n');
  };
  const hideInRecord = (line: string): string => {
    try {
      return JSON.stringify(JSON.parse(line), hide);
    } catch {
      // The guest went down while it wrote this one.
      return '';
    }
  };
  return `${JSON.stringify(evidence, hide, 1)}\n`;
}
