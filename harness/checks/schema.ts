import * as z from 'zod';
import type { Location } from '../source/location.js';
import type { Kind } from './kind.js';
import { KINDS } from './kinds.js';
import { explained, isMapping, type Problem, problemsWithKeys, suggest } from './matching/precise.js';

type KindName = keyof typeof KINDS;
type KindSchema = (typeof KINDS)[KindName]['schema'];

/** One check, as a scenario writes it. */
export type CheckSpec = z.input<KindSchema>;
/** A check that `checkSchema` has accepted. */
export type Check = z.output<KindSchema>;

export interface LocatedCheck {
  /** It is a `run` step, which is there to change the guest. */
  isStep?: boolean;
  check: Check;
  location?: Location;
  /** It was derived from the config, not written in the scenario. */
  derived?: boolean;
  /** The config may undo this on purpose, so what would be a failure is `skipped`. */
  doubt?: Doubt;
}

const KIND_NAMES = Object.keys(KINDS) as KindName[];
/** Limit: levels of one check. */
const DEEPEST = 10;

export const checkSchema: z.ZodType<Check, CheckSpec> = explained(
  z.union(Object.values(KINDS).map((kind) => kind.schema)).meta({ id: 'check' }),
  explainCheck,
);

/** Some kinds' names are also keys of others, as in `command` with `user`: the one that takes the rest is meant. */
export function kindOf(check: object): { key: KindName; kind: Kind } | undefined {
  const named = Object.keys(check).filter((key): key is KindName => Object.hasOwn(KINDS, key));
  const key = named.find((name) => named.every((other) => other in KINDS[name].schema.shape)) ?? named[0];
  return key && { key, kind: KINDS[key] };
}

function explainCheck(check: unknown): Problem[] {
  if (!isMapping(check)) return [{ path: [], message: 'expected a check, such as {service: nginx, active: true}' }];
  if (isDeeper(check, DEEPEST)) return [{ path: [], message: `a check may be nested ${DEEPEST} levels deep at most` }];
  const found = kindOf(check);
  const [first = ''] = Object.keys(check);
  // In {flie: /etc/motd, group: root}, the one name of a kind is not the kind that was meant.
  const isMisspelt = found && !(first in found.kind.schema.shape) && suggest(first, KIND_NAMES);
  if (!found || isMisspelt) return [unknownKind(Object.keys(check))];

  const { key, kind } = found;
  const second = KIND_NAMES.find((name) => name in check && !(name in kind.schema.shape));
  if (second && !suggest(second, Object.keys(kind.schema.shape)))
    return [{ path: [second], message: `"${key}" and "${second}" are two checks: start each with "- "` }];
  const problems = problemsWithKeys(kind.schema, check, `this ${key} check`);
  if (problems.length > 0) return problems;

  const asserted = kind.assertions.filter((name) => check[name] !== undefined);
  if (asserted.length === 0) {
    const choices = kind.assertions.map((name) => (name === kind.presence ? `"${name}: true"` : name));
    return [{ path: [], message: `this ${key} check asserts nothing: add one of ${choices.join(', ')}` }];
  }
  const other = asserted.find((name) => name !== kind.presence);
  if (other && kind.presence && check[kind.presence] === false)
    return [{ path: [other], message: `"${other}" cannot be checked together with "${kind.presence}: false"` }];
  return [];
}

function unknownKind(keys: string[]): Problem {
  const word = keys.find((key) => key !== 'name' && key !== 'within');
  const kinds = `the kinds are ${KIND_NAMES.join(', ')}`;
  if (word === undefined) return { path: [], message: `this check has no kind: ${kinds}` };
  const meant = suggest(word, KIND_NAMES);
  return { path: [word], message: `unknown kind of check "${word}": ${meant ? `did you mean "${meant}"?` : kinds}` };
}

function isDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((each) => isDeeper(each, levels - 1));
}

/** Why something that a config asks for may be missing although the config is right. */
export interface Doubt {
  reason: string;
  /** There is a sign of it, not just code that cannot be seen into. */
  likely?: boolean;
}
