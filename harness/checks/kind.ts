import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import { DURATION_HINT, parseDuration } from '../source/duration.js';
import type { GuestText, ProgramFacts } from './probes.js';

/** One way in which the guest is not as a check says. */
export interface Failure {
  message: string;
  evidence?: string;
  fix?: string;
}

/** Thrown by a verdict whose facts do not settle the matter. The check is then `errored`. */
export class CannotTell extends Error {}

/** A duration, kept as it was written. */
export const duration = z
  .union([z.string(), z.number()], { error: `expected ${DURATION_HINT}` })
  .refine((value) => parseDuration(value) !== undefined, `expected ${DURATION_HINT}`);

export const flag = z.boolean({ error: 'expected true or false' });

const NO_ORIGIN = { error: 'expected inside, outside or an IPv4 address' };
export const origin = z
  .union([z.enum(['inside', 'outside']), z.ipv4(NO_ORIGIN)], NO_ORIGIN)
  .describe("`outside` comes from another network, through the guest's firewall. An address comes from there.");

/** The addresses to come from, for a check from outside. */
export function sourcesOf(from = 'inside'): string[] | undefined {
  return from === 'inside' ? undefined : from === 'outside' ? [] : [from];
}

/** What a check is about. A `${variable}` may hide its form, so that is looked at again once it is filled in. */
export function subject(form: RegExp, expected: string): z.ZodString {
  const error = `expected ${expected}`;
  return z.string({ error }).refine((text) => text.includes('${') || form.test(text), { error, abort: true });
}

const commonKeys = {
  name: z.string().min(1).optional().describe('What reports call this check.'),
  within: duration.optional().describe('Try again until it passes, for this long. Later checks wait for it.'),
};

type Optional<Shape extends z.ZodRawShape> = { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> };
type Facts<Q extends readonly Question[]> = { [I in keyof Q]: Q[I] extends Question<infer T> ? T : never };
type SchemaOf<Keys extends z.ZodRawShape, Asserts extends z.ZodRawShape> = z.ZodObject<
  Keys & Optional<Asserts> & typeof commonKeys,
  z.core.$strict
>;

interface Behaviour<C, Q extends readonly Question[]> {
  /** The assertion that says whether the thing is there at all. When it is false, no other can hold. */
  presence?: string;
  /** Asking may change the guest, so no answer is shared with, or across, such a check. */
  acts?: boolean;
  /** Stands for the subject in the check's name. */
  label?(check: C): string;
  ask(check: C, isStep?: boolean): Q;
  judge(check: C, facts: Facts<Q>): Failure[];
}

export interface Kind<Schema extends z.ZodObject = z.ZodObject> extends Behaviour<unknown, readonly Question[]> {
  schema: Schema;
  assertions: string[];
}

interface Definition<Keys extends z.ZodRawShape, Asserts extends z.ZodRawShape, Q extends readonly Question[]>
  extends Behaviour<z.output<SchemaOf<Keys, Asserts>>, Q> {
  /** The subject, and settings that assert nothing. */
  keys: Keys;
  /** A check needs at least one of these. */
  asserts: Asserts;
}

export function defineKind<
  Keys extends z.ZodRawShape,
  Asserts extends z.ZodRawShape,
  const Q extends readonly Question[],
>({ keys, asserts, ...behaviour }: Definition<Keys, Asserts, Q>): Kind<SchemaOf<Keys, Asserts>> {
  const schema = z.strictObject({ ...keys, ...z.object(asserts).partial().shape, ...commonKeys });
  return { ...behaviour, schema, assertions: Object.keys(asserts) } as unknown as Kind<SchemaOf<Keys, Asserts>>;
}

export function wholeText(what: string, { text, cut }: GuestText): string {
  if (!cut) return text;
  throw new CannotTell(`${what} is too long to match (the limits are 4 MiB for one text and 32 MiB for all)`);
}

/** The output of a system tool, which has to succeed for anything to be known. */
export function outputOf(tool: string, facts: ProgramFacts): string {
  if (facts?.exit === 0) return wholeText(`the output of ${tool}`, facts.stdout);
  if (facts?.exit === null) throw new CannotTell(`${tool} did not answer in time`);
  const said = facts?.stderr.text.trim().split('\n')[0];
  throw new CannotTell(`${tool} failed with exit ${facts?.exit}${said ? `: ${said}` : ''}`);
}
