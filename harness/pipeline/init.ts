import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import { deriveChecks } from '../checks/derive.js';
import type { Check } from '../checks/schema.js';
import { isScenarioFile } from '../scenario/file.js';
import type { ScenarioSpec } from '../scenario/schema.js';
import { UsageError } from '../source/errors.js';
import type { Finding } from '../source/finding.js';
import { displayPath } from '../source/location.js';
import { Masker } from '../source/masker.js';
import { guessPlaceholders, MADE_UP } from './init-placeholders.js';
import { STARTER_CONFIG, STARTER_SCENARIO, scenarioText } from './init-text.js';
import type { RenderOptions } from './options.js';
import { type Plan, planTargets } from './plan.js';

export interface InitOptions extends Omit<RenderOptions, 'tags' | 'only'> {
  /** The folder under scenarios/. By default it is named after the file. */
  name?: string;
}

export interface InitResult {
  name: string;
  /** What was written, the scenario first. */
  files: string[];
  checks: number;
  /** The variables whose values were made up. */
  placeholders: string[];
  /** What keeps the user-data from rendering. */
  findings: Finding[];
}

/** Writes a scenario for a config, a template or a Terraform folder. Without one it writes a starter config too. */
export async function init(source?: string, options: InitOptions = {}): Promise<InitResult> {
  const name = options.name ?? nameAfter(source);
  if (!/^\w[\w.-]*$/.test(name)) {
    throw new UsageError(`"${name}" cannot be the name of a scenario`, {
      fix: 'use letters, digits, "-", "_" and "."',
    });
  }
  const folder = resolve('scenarios', name);
  if (source === undefined) {
    const scenario = scenarioText({ ...STARTER_SCENARIO, cloud: options.cloud }, folder, []);
    const files = await writeNew(folder, { 'scenario.yaml': scenario, 'cloud-init.yaml': STARTER_CONFIG });
    return { name, files, checks: STARTER_SCENARIO.checks.length, placeholders: [], findings: [] };
  }

  const isFolder = await isTerraformFolder(source);
  const specFrom = (base: string): ScenarioSpec => specOf(source, isFolder, options, base);
  const planWith = (guessed: ScenarioSpec['vars']): Promise<Plan[]> => {
    const spec = specFrom(resolve('.'));
    const vars = spec.vars || guessed ? { ...spec.vars, ...guessed } : undefined;
    return planTargets([{ ...spec, vars }], { env: options.env, signal: options.signal }, undefined);
  };
  let plans = await planWith(undefined);
  const guessed: NonNullable<ScenarioSpec['vars']> = {};
  // Rendering may stop at the first variable that it misses.
  for (;;) {
    const findings = plans.flatMap((plan) => plan.findings);
    // What a folder's template misses is a fault of the code that calls it.
    const more = await guessPlaceholders(findings.filter(({ file = '' }) => !isFolder || isTerraform(file)));
    if (Object.keys(more).every((name) => Object.hasOwn(guessed, name))) break;
    plans = await planWith(Object.assign(guessed, more));
  }
  const placeholders = Object.keys(guessed);

  const spec = specFrom(folder);
  if (placeholders.length > 0) spec.vars = { ...spec.vars, ...guessed };
  const checks = lastingChecks(plans, placeholders.length > 0);
  const files = await writeNew(folder, { 'scenario.yaml': scenarioText({ ...spec, checks }, folder, placeholders) });
  const masker = new Masker(plans.flatMap((plan) => plan.secrets));
  const findings = plans
    .flatMap((plan) => plan.findings.filter((finding) => finding.severity === 'error'))
    .map(({ evidence: _, ...finding }) => ({ ...finding, message: masker.mask(finding.message) }));
  return { name, files, checks: checks.length, placeholders, findings };
}

function nameAfter(source?: string): string {
  const stem = basename(resolve(source ?? 'example')).replace(/(\.(ya?ml|cfg|txt|sh|mime|gz|tftpl|tpl|tmpl))+$/, '');
  return stem.replace(/[^\w.-]+/g, '-').replace(/^\W+|\W+$/g, '') || 'config';
}

function isTerraform(file: string): boolean {
  return /\.(tf|tofu)(\.json)?$/.test(file);
}

async function isTerraformFolder(source: string): Promise<boolean> {
  const stats = await stat(source).catch(() => undefined);
  if (!stats) throw new UsageError(`no such file or folder: ${source}`);
  if (stats.isDirectory()) {
    if ((await readdir(source)).some(isTerraform)) return true;
    throw new UsageError(`${source} holds no .tf file`, { fix: 'name a user-data file or a Terraform folder' });
  }
  if (isScenarioFile(source))
    throw new UsageError(`${source} is a scenario already`, { fix: 'run it with bootcheck run' });
  if (isTerraform(source)) throw new UsageError(`${source} is Terraform code`, { fix: 'name its folder' });
  return false;
}

/** The flags as a scenario in `base` would say them. */
function specOf(source: string, isFolder: boolean, options: InitOptions, base: string): ScenarioSpec {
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

/** The config's checks that hold for every resource, quote no secret, and will outlive the placeholders. */
function lastingChecks(plans: readonly Plan[], hasPlaceholders: boolean): Check[] {
  const [first = [], ...others] = plans.map(({ content, secrets }) => {
    const masker = new Masker(secrets);
    return (content ? deriveChecks(content.userData, content.cloud) : [])
      .filter(({ doubt }) => !doubt?.likely)
      .map(({ check }) => JSON.stringify(check))
      .filter((json) => masker.mask(json) === json && !(hasPlaceholders && MADE_UP.test(json)));
  });
  return first
    .filter((json) => others.every((other) => other.includes(json)))
    .map((json) => JSON.parse(json.replaceAll('${', () => '$${')));
}

async function writeNew(folder: string, files: Record<string, string>): Promise<string[]> {
  const present = await readdir(folder).catch(() => []);
  const taken = present.find((name) => name in files || name === 'scenario.yml');
  if (taken) {
    throw new UsageError(`${displayPath(join(folder, taken))} exists already`, {
      fix: 'choose another name with --name',
    });
  }
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text, { flag: 'wx' });
  return Object.keys(files).map((name) => displayPath(join(folder, name)));
}
