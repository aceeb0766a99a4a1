import * as z from 'zod';
import type { Location } from '../../source/location.js';
import type { Run } from '../evaluation/run.js';
import { type Fault, LimitReached, renderError, unknowable } from '../faults.js';
import { fromData } from '../functions/json.js';
import { objectOf, type Value } from '../values/value.js';
import type { Settings } from './settings.js';

const data = z.record(z.string(), z.unknown());
const resource = z.object({
  address: z.string(),
  type: z.string(),
  mode: z.string().optional(),
  values: data.default({}),
  sensitive_values: data.default({}),
});
const module = z.object({
  resources: z.array(resource).default([]),
  get child_modules() {
    return z.array(module).optional();
  },
});
const state = z.object({ root_module: module.optional() });

/** What `terraform show -json` prints for a plan or for a state. */
export const planSchema = z.object({
  format_version: z.string(),
  variables: z.record(z.string(), z.object({ value: z.unknown().optional() })).default({}),
  planned_values: state.optional(),
  values: state.optional(),
  prior_state: z.object({ values: state.optional() }).optional(),
  resource_changes: z
    .array(z.object({ address: z.string(), change: z.object({ after_unknown: z.unknown().optional() }) }))
    .default([]),
});

export type TerraformPlan = z.output<typeof planSchema>;
type PlannedResource = z.output<typeof resource>;

/** Data sources that were read while planning are only in the prior state. */
export function plannedResources(plan: TerraformPlan): PlannedResource[] {
  const within = (one?: z.output<typeof module>): PlannedResource[] =>
    one ? [...one.resources, ...(one.child_modules ?? []).flatMap(within)] : [];
  const read = within(plan.prior_state?.values?.root_module).filter(({ mode }) => mode === 'data');
  return [...read, ...within((plan.planned_values ?? plan.values)?.root_module)];
}

/** Offers each attribute that the plan knows to the evaluator, below what `--set` gave. */
export function offerPlannedValues(plan: TerraformPlan, run: Run): void {
  for (const { address, values, sensitive_values: sensitive } of plannedResources(plan))
    for (const [name, content] of Object.entries(values)) {
      if (content === null || run.givenValues.has(`${address}.${name}`)) continue;
      // Azure calls all custom data sensitive, and masking every line of it would leave nothing to read.
      const isSecret = sensitive[name] === true && !/^(custom_data|user_data.*|rendered)$/.test(name);
      if (sensitive[name] !== true)
        for (const part of markedParts(content, sensitive[name])) run.secrets.conceal(offered(part));
      run.givenValues.set(
        `${address}.${name}`,
        isSecret ? run.secrets.conceal(fromData(content), `${address}.${name}`, 'guessed') : offered(content),
      );
    }
}

/** `marks` has the shape of `content`, with `true` for each part that is sensitive. */
function markedParts(content: unknown, marks: unknown): unknown[] {
  const parts: unknown[] = [];
  const pending = [[content, marks]];
  for (const [value, mark] of pending) {
    if (mark === true) parts.push(value ?? null);
    else if (mark && typeof mark === 'object')
      for (const [key, inner] of Object.entries(mark)) pending.push([Object(value)[key], inner]);
  }
  return parts;
}

/** Most of a plan has nothing to do with user-data, so an attribute past a limit is refused only where it is used. */
function offered(content: unknown): Value {
  try {
    return fromData(content);
  } catch (error) {
    if (!(error instanceof LimitReached)) throw error;
    return {
      kind: 'unknown',
      reasons: () =>
        error.findings.map(({ rule, message, subject }) => renderError(rule, message, undefined, undefined, subject)),
    };
  }
}

/** The AWS provider leaves these unknown when they are not set, too. */
const UNKNOWN_WHEN_UNSET =
  /^aws_(instance|spot_instance_request)\.user_data(_base64)?$|^aws_\w+\.(metadata_options|tags_all)\b|\.computer_name/;

export function plannedSettings(
  { address, type, values }: PlannedResource,
  plan: TerraformPlan,
  at: Location,
): Settings {
  const lacking = (message: string, fix: string): Fault => unknowable('unknown-value', message, at, fix);
  const notKnown = (path: string): Fault =>
    lacking(`The plan does not know ${address}.${path} either.`, 'Give what it needs with --set.');

  /** `unknowns` has the shape of `known`, with `true` for each part that only an apply can tell. */
  const settingsFrom = (known: Record<string, unknown>, unknowns: unknown, above: string): Settings => {
    const unknownAt = (name: string): unknown =>
      UNKNOWN_WHEN_UNSET.test(`${type}.${above}${name}`) ? undefined : data.safeParse(unknowns).data?.[name];
    return {
      at,
      get(name): ReturnType<Settings['get']> {
        const [content, unknown] = [known[name], unknownAt(name)];
        if (unknown === true) throw notKnown(above + name);
        if (/^(user|custom)_data$/.test(name) && /^[\da-f]{40}$/.test(String(content))) {
          const fix =
            name === 'user_data'
              ? 'Set user_data_base64 instead, which the plan keeps.'
              : 'Use the folder that has its source.';
          throw lacking(`The plan holds only the SHA-1 of ${address}.${above}${name}.`, fix);
        }
        if (content === null || content === undefined) return undefined;
        const value = fromData(content);
        const open = Object.entries(data.safeParse(unknown).data ?? {}).filter(([, one]) => one === true);
        const members = open.map(([key]): [string, Value] => [
          key,
          { kind: 'unknown', reasons: () => notKnown(`${above}${name}.${key}`).findings },
        ]);
        return { ...('entries' in value && open.length > 0 ? objectOf([...value.entries, ...members]) : value), at };
      },
      blocks(name): Settings[] {
        const unknown = unknownAt(name);
        return (z.array(data).safeParse(known[name]).data ?? []).map((block, index) =>
          settingsFrom(block, Array.isArray(unknown) ? unknown[index] : undefined, `${above}${name}.`),
        );
      },
    };
  };
  const change = plan.resource_changes.find((one) => one.address === address)?.change;
  return settingsFrom(values, change?.after_unknown, '');
}
