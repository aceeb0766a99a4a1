import type { Location } from '../source/location.js';
import { LimitReached, renderError } from './faults.js';

const MIB = 1024 * 1024;

/** docs/terraform.md states each of these. */
export const LIMITS = {
  fileBytes: 16 * MIB,
  planBytes: 256 * MIB,
  textLength: 32 * MIB,
  /** Of a text that a function goes through character by character. */
  letters: 4 * MIB,
  /** The stretches of one text that each have their own source. */
  textPieces: 1_200_000,
  regexSeconds: 5,
  nesting: 100,
  recursion: 32,
  evaluationDepth: 400,
  /** Of what one function or loop makes. See `weightOf`. */
  valueWeight: 300_000,
  /** Of any value, where a member that is shared counts each time. */
  sharedWeight: 1_000_000,
  /** The operands, steps and heredoc lines of one expression. */
  terms: 300_000,
  steps: 10_000_000,
  instances: 1000,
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
