import * as z from 'zod';
import { UsageError } from '../source/errors.js';
import { formatLocation } from '../source/location.js';
import { nearest } from '../source/nearest.js';
import type { Scenario } from './scenario.js';
import { type ScenarioSettings, scenarioSchema } from './schema.js';

interface Mistake {
  path: PropertyKey[];
  message: string;
  fix?: string;
}

/** Throws one UsageError for the first mistake, which lists the others. */
export function validateScenario(value: unknown, locate: Scenario['locate']): ScenarioSettings {
  const parsed = scenarioSchema.safeParse(value, { error: describeIssue });
  if (parsed.success) return parsed.data;

  const [first, ...others] = parsed.error.issues
    .flatMap(mistakesOf)
    .map((mistake) => ({ ...mistake, location: locate(mistake.path) }))
    .sort((a, b) => (a.location?.line ?? 0) - (b.location?.line ?? 0));
  const more = others
    .slice(0, 9)
    .map(({ location, message }) => `\n${location ? `${formatLocation(location)}: ` : ''}${message}`);
  throw new UsageError(`${first?.message}${more.join('')}`, { location: first?.location, fix: first?.fix });
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    // Only here is the object's schema at hand, so the valid keys travel in the message.
    return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : '';
  }
  if (issue.code !== 'invalid_type') return undefined;
  const words: Record<string, string> = { object: 'a map', record: 'a map', array: 'a list', string: 'text' };
  const expected = words[issue.expected] ?? `a ${issue.expected.replace(/^int$/, 'whole number')}`;
  return issue.input === undefined
    ? `is missing; expected ${expected}`
    : `expected ${expected}, not ${describeValue(issue.input)}`;
}

function describeValue(value: unknown): string {
  if (value === null) return 'nothing';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? 'text' : `the ${typeof value} ${String(value)}`;
}

function mistakesOf(issue: z.core.$ZodIssue): Mistake[] {
  const where = z.core.toDotPath(issue.path);
  if (issue.code !== 'unrecognized_keys') {
    return [{ path: issue.path, message: `${where || 'the scenario'}: ${issue.message}` }];
  }
  const valid = /^[\w, ]+$/.test(issue.message) ? issue.message.split(', ') : [];
  return issue.keys.map((key) => {
    const meant = nearest(key, valid);
    return {
      path: [...issue.path, key],
      message: `unknown key "${key}"${where && ` in ${where}`}${meant ? `; did you mean "${meant}"?` : ''}`,
      fix: meant || valid.length === 0 ? undefined : `use one of: ${valid.join(', ')}`,
    };
  });
}
