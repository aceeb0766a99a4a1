import * as z from 'zod';
import { nearest } from '../../source/nearest.js';

/** What is wrong with a check, and where inside it. */
export interface Problem {
  path: PropertyKey[];
  message: string;
}

/** What goss, testinfra and habit call our keys. */
const OTHER_NAMES: Record<string, string[]> = {
  matches: ['regex', 'regexp', 'match', 'match-regexp', 'pattern'],
  all: ['and'],
  any: ['or'],
  gte: ['ge', 'min'],
  lte: ['le', 'max'],
  active: ['running', 'state'],
  exit: ['exit-status', 'exit_code', 'exit_status', 'rc', 'status'],
  content: ['contains'],
  body: ['content', 'contains'],
  stdout: ['output', 'contains'],
  link_target: ['linked-to', 'target', 'link'],
  sha256: ['checksum'],
  type: ['filetype', 'filesystem', 'fstype'],
  owner: ['user'],
  value: ['equals'],
  file: ['path', 'directory'],
  http: ['url'],
  command: ['run', 'exec', 'cmd', 'shell'],
  sysctl: ['kernel-param'],
};

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function suggest(word: string, valid: readonly string[]): string | undefined {
  return valid.find((key) => OTHER_NAMES[key]?.includes(word)) ?? nearest(word, valid);
}

export function problemsWith(schema: z.ZodType, value: unknown): Problem[] {
  return schema.safeParse(value).error?.issues.map(({ path, message }) => ({ path, message })) ?? [];
}

export function problemsWithKeys(schema: z.ZodObject, value: Record<string, unknown>, owner: string): Problem[] {
  const valid = Object.keys(schema.shape);
  const unknown = Object.keys(value).filter((key) => !valid.includes(key));
  if (unknown.length === 0) return problemsWith(schema, value);
  return unknown.map((key) => {
    const meant = suggest(key, valid);
    const advice = meant ? `did you mean "${meant}"?` : `it takes ${valid.join(', ')}`;
    return { path: [key], message: `unknown key "${key}" in ${owner}: ${advice}` };
  });
}

/** A union whose errors come from `explain`, since zod's only say "invalid input". */
export function explained<T extends z.ZodType>(
  union: T,
  explain: (value: unknown) => Problem[],
): z.ZodType<z.output<T>, z.input<T>> {
  // A value is parsed to explain it and again for the union. Without a memory, each level of nesting would double that.
  let known: Map<unknown, Problem[]> | undefined;
  const explainOnce = (value: unknown): Problem[] => {
    const outer = known;
    const memory = outer ?? new Map<unknown, Problem[]>();
    known = memory;
    try {
      if (!memory.has(value)) memory.set(value, explain(value));
      return memory.get(value) ?? [];
    } finally {
      known = outer;
    }
  };
  return z.preprocess((value, context) => {
    for (const problem of explainOnce(value))
      context.issues.push({ code: 'custom', input: value, ...problem, path: [...problem.path] });
    return value;
  }, union) as z.ZodType as z.ZodType<z.output<T>, z.input<T>>;
}
