import { relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { RenderOptions } from '../../plan/options.js';
import type { Plan } from '../../plan/plan.js';
import type { ScenarioSpec } from '../../scenario/schema.js';
import { UsageError } from '../../source/errors.js';

type Data = NonNullable<ScenarioSpec['vars']>;

/** Made-up values: variables by name, and what is known only after an apply by address. */
export interface Placeholders {
  vars: Data;
  values: Data;
}

/** One that does not fit its use is left out, and so is made up at each run. */
export function placeholdersOf(plans: readonly Plan[], given: ScenarioSpec): Placeholders {
  const all = plans.flatMap(({ madeUp }) => madeUp?.values ?? []);
  const fitting = all.filter(({ name }) => all.every((other) => other.name !== name || other.fits));
  const among = (isVariable: boolean): Data =>
    Object.fromEntries(
      fitting
        .filter(({ name }) => name.startsWith('var.') === isVariable)
        .map(({ name, value }) => [name.replace(/^var\./, ''), value as Data[string]]),
    );
  return {
    vars: { ...among(true), ...standInsForSecrets(plans, given.vars) },
    values: { ...among(false), ...standInsForSecrets(plans, given.terraform?.values) },
  };
}

/** A scenario is meant for git. These are the values that hold a secret, each with a made-up one in its place. */
function standInsForSecrets(plans: readonly Plan[], given: Data = {}): Data {
  const standIn = (key: string, value: unknown): unknown => {
    const text = String(value);
    // One that is too short to be known by its text is known by its name.
    const isSecret = ({ masker, namedSecrets }: Plan): boolean =>
      masker.mask(text) !== text ||
      namedSecrets.some((one) => one.value === text && `.${one.name}`.endsWith(`.${key}`));
    if (typeof value === 'object' || !plans.some(isSecret)) return value;
    return /^\d+$/.test(text) ? 1000 : 'Example-secret-1';
  };
  const safe: Data = JSON.parse(JSON.stringify(given), standIn);
  return Object.fromEntries(Object.entries(safe).filter(([name, value]) => !isDeepStrictEqual(value, given[name])));
}

/** The flags as a scenario in `base` would say them. */
export function specOf(source: string, isFolder: boolean, options: RenderOptions, base: string): ScenarioSpec {
  const { variables = [], values = {}, resource, plan, cloud } = options;
  const pathTo = (path: string): string => relative(base, resolve(path)) || '.';
  const hasValues = Object.keys(values).length > 0;
  if (!isFolder && (resource || plan || hasValues)) {
    throw new UsageError('--resource, --plan and --set are for a Terraform folder');
  }
  const terraform = {
    dir: pathTo(source),
    resource,
    plan: plan && pathTo(plan),
    values: hasValues ? values : undefined,
  };
  const vars = variables.flatMap((given) => ('name' in given ? [[given.name, dataOf(given)]] : []));
  const files = variables.flatMap((given) => ('file' in given ? [pathTo(given.file)] : []));
  return {
    ...(isFolder ? { terraform } : { user_data: pathTo(source) }),
    cloud,
    var_files: files.length > 0 ? files : undefined,
    vars: vars.length > 0 ? Object.fromEntries(vars) : undefined,
  };
}

export function withPlaceholders(spec: ScenarioSpec, { vars, values }: Placeholders): ScenarioSpec {
  const { terraform } = spec;
  return {
    ...spec,
    ...(Object.keys(vars).length > 0 && { vars: { ...spec.vars, ...vars } }),
    ...(terraform &&
      Object.keys(values).length > 0 && { terraform: { ...terraform, values: { ...terraform.values, ...values } } }),
  };
}

/** A list or a map arrives from the command line as text. */
function dataOf({ name, value }: { name: string; value: string }): unknown {
  if (!/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    throw new UsageError(`the value of ${name} cannot be saved in a scenario`, {
      fix: 'write a list or a map as JSON, or put the variable in a --var-file',
    });
  }
}
