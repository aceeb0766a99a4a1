import type { Location } from '../source/location.js';
import { LimitReached, renderError } from './faults.js';

const MIB = 1024 * 1024;

export const LIMITS = {
  /** Limit: one file. */
  fileBytes: 16 * MIB,
  /** Limit: a plan. */
  planBytes: 256 * MIB,
  /** Limit: one text, the output, or inflated gzip. */
  textLength: 32 * MIB,
  /** Limit: a text that a function takes apart, such as `substr()` or `yamlencode()`. */
  letters: 4 * MIB,
  /** Limit: the literals and values that one text is made of. */
  textPieces: 1_200_000,
  /** Limit: seconds of processor time for all regular expressions. */
  regexSeconds: 5,
  /** Limit: levels of syntax or of a value, and links in a chain of references. */
  nesting: 100,
  /** Limit: levels of templates that call templates, or of modules. */
  recursion: 32,
  /** Limit: expressions within each other, across references. */
  evaluationDepth: 400,
  /** Limit: elements that one function or loop makes, where 128 characters count as one. */
  valueWeight: 300_000,
  /** Limit: elements of any value, where a member that is shared counts each time. */
  sharedWeight: 1_000_000,
  /** Limit: the operands, steps and heredoc lines of one expression. */
  terms: 300_000,
  /** Limit: steps of all evaluation, at about one for each expression or element. */
  steps: 10_000_000,
  /** Limit: `count` or `for_each` of one block. */
  instances: 1000,
  /** Limit: the digits of one number. */
  numberDigits: 1000,
  /** How many findings one template gives before the rest is dropped. */
  findings: 50,
};

export function pastLimit(message: string, at?: Location): LimitReached {
  return new LimitReached([renderError('render-limit', message, at)]);
}

/** Call it before building a text, so that a refusal costs no memory. */
export function checkTextLength(length: number): void {
  if (length > LIMITS.textLength) throw pastLimit(`The text grows past the limit of ${inMiB(LIMITS.textLength)}.`);
}

/** Gives back a text that is short enough to be taken apart. */
export function withinLetters(text: string): string {
  if (text.length <= LIMITS.letters) return text;
  throw pastLimit(`This function takes a text apart, and the text is past the limit of ${inMiB(LIMITS.letters)}.`);
}

export function checkNesting(depth: number, at?: Location): void {
  if (depth > LIMITS.nesting) throw pastLimit(`This is nested deeper than the limit of ${LIMITS.nesting} levels.`, at);
}

export function checkWeight(weight: number, limit: number = LIMITS.valueWeight): void {
  if (weight > limit) throw pastLimit(`A value grows past the limit of ${limit.toLocaleString('en')} elements.`);
}

export function inMiB(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
