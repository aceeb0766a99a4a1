import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { deriveChecks } from '../../checks/derive/derive.js';
import type { Check } from '../../checks/schema.js';
import { suggestMocks, withMocks } from '../../mocks/suggest.js';
import type { RenderOptions } from '../../plan/options.js';
import { type Plan, planTargets } from '../../plan/plan.js';
import { findingCleaner } from '../../results/safe-text.js';
import { isScenarioFile, scenarioName } from '../../scenario/file.js';
import { TERRAFORM_CODE } from '../../scenario/root-modules.js';
import { findScenarioFiles } from '../../scenario/targets.js';
import { UsageError } from '../../source/errors.js';
import type { ReportedFinding } from '../../source/finding.js';
import { displayPath } from '../../source/location.js';
import { Masker } from '../../source/masking/masker.js';
import type { Lacks } from '../../source/wanted.js';
import { lacksOfLastRuns } from './mocks.js';
import { placeholdersOf, specOf, withPlaceholders } from './spec.js';
import { STARTER_CONFIG, STARTER_SCENARIO, scenarioText } from './text.js';

export interface InitOptions extends Omit<RenderOptions, 'tags' | 'only'> {
  /** The folder under scenarios/. By default it is named after the file. */
  name?: string;
  /** Where earlier runs left their results: `rendered` by default. */
  out?: string;
}

export interface InitResult {
  name: string;
  /** What was written, the scenario first. */
  files: string[];
  checks: number;
  /** The variables, and the addresses known only after an apply, whose values were made up. */
  placeholders: string[];
  /** The mocks that were written, since the last run lacked them, each with the file or folder that it needs. */
  mocks: { name: string; fixture?: string }[];
  /** What keeps the user-data from rendering. */
  findings: ReportedFinding[];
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
    const scenario = scenarioText({ ...STARTER_SCENARIO, cloud: options.cloud }, folder);
    const files = await writeNew(folder, { 'scenario.yaml': scenario, 'cloud-init.yaml': STARTER_CONFIG });
    return { name, files, checks: STARTER_SCENARIO.checks.length, placeholders: [], mocks: [], findings: [] };
  }
  const scenario = await scenarioNamed(source);
  if (scenario) return addMocks(scenario, options);

  const isFolder = await isTerraformFolder(source);
  const own = specOf(source, isFolder, options, folder);
  const target = isFolder ? specOf(source, isFolder, {}, resolve('.')) : resolve(source);
  const plans = (await planTargets([target], options, undefined)).filter(({ skipped }) => !skipped);
  const guessed = placeholdersOf(plans, own);
  const placeholders = Object.keys({ ...guessed.vars, ...guessed.values });
  const checks = lastingChecks(plans);
  const spec = { ...withPlaceholders(own, guessed), checks };
  const text = scenarioText(spec, folder, guessed);
  // A run names a folder's results after the folder.
  const names = plans.map((plan) => (isFolder ? plan.name.replace(/^[^[]*/, basename(resolve(source))) : plan.name));
  const lacks = await lacksOfLastRuns(names, options.out);
  const files = await writeNew(folder, { 'scenario.yaml': lacks ? withMocks(text, lacks) : text });
  return { name, files, checks: checks.length, placeholders, mocks: namesOfMocks(lacks), findings: errorsOf(plans) };
}

/** A file or folder of that name comes first, since it is what a new scenario is written for. */
async function scenarioNamed(source: string): Promise<string | undefined> {
  if (isScenarioFile(source)) return source;
  const file = existsSync(source) ? undefined : (await findScenarioFiles()).find((one) => scenarioName(one) === source);
  return file && displayPath(file);
}

async function addMocks(path: string, options: InitOptions): Promise<InitResult> {
  const plans = await planTargets([resolve(path)], options, undefined);
  const lacks = await lacksOfLastRuns(
    plans.map((plan) => plan.name),
    options.out,
  );
  const mocks = namesOfMocks(lacks);
  if (!lacks || mocks.length === 0)
    throw new UsageError(`${path} is a scenario already, and its last run lacked no mock`, {
      fix: 'run it with bootcheck run',
    });
  await writeFile(path, withMocks(await readFile(path, 'utf8'), lacks));
  const checks = plans[0]?.scenario.settings.checks.length ?? 0;
  return { name: path, files: [path], checks, placeholders: [], mocks, findings: [] };
}

function namesOfMocks(lacks: Lacks = {}): InitResult['mocks'] {
  return Object.values(suggestMocks(lacks))
    .flatMap(Object.entries)
    .map(([name, mock]) => ({ name, fixture: typeof mock === 'string' ? mock : undefined }));
}

/** Once each, though every instance of a resource has them. */
function errorsOf(plans: readonly Plan[]): ReportedFinding[] {
  const errors = plans
    .flatMap((plan) => plan.findings.filter((finding) => finding.severity === 'error'))
    .map(findingCleaner(new Masker(plans.flatMap((plan) => plan.masker.secrets))))
    .map(({ evidence: _evidence, frame: _frame, ...finding }) => finding);
  return [...new Map(errors.map((error) => [JSON.stringify(error), error])).values()];
}

function nameAfter(source?: string): string {
  const stem = basename(resolve(source ?? 'example')).replace(/(\.(ya?ml|cfg|txt|sh|mime|gz|tftpl|tpl|tmpl))+$/i, '');
  return stem.replace(/[^\w.-]+/g, '-').replace(/^\W+|\W+$/g, '') || 'config';
}

async function isTerraformFolder(source: string): Promise<boolean> {
  const stats = await stat(source).catch(() => undefined);
  if (!stats) throw new UsageError(`no such file or folder: ${source}`);
  if (stats.isDirectory()) {
    if ((await readdir(source)).some((name) => TERRAFORM_CODE.test(name))) return true;
    throw new UsageError(`${source} holds no .tf file`, { fix: 'name a user-data file or a Terraform folder' });
  }
  if (/\.tfvars(\.json)?$/i.test(source))
    throw new UsageError(`${source} holds variables`, { fix: 'name the template, and give this file with --var-file' });
  if (TERRAFORM_CODE.test(source.toLowerCase()))
    throw new UsageError(`${source} is Terraform code`, { fix: 'name its folder' });
  return false;
}

/** The config's checks that hold for every resource, quote no secret, and will outlive the placeholders. */
function lastingChecks(plans: readonly Plan[]): Check[] {
  const [first = [], ...others] = plans.map(({ content, masker, madeUp }) => {
    return (content ? deriveChecks(content.userData, content.cloud) : [])
      .filter(({ doubt }) => !doubt?.likely)
      .map(({ check }) => JSON.stringify(check))
      .filter((json) => masker.mask(json) === json && !madeUp?.texts.some(({ text }) => json.includes(text)));
  });
  return first
    .filter((json) => others.every((other) => other.includes(json)))
    .map((json) => JSON.parse(json.replaceAll('${', () => '$${')));
}

async function writeNew(folder: string, files: Record<string, string>): Promise<string[]> {
  const present = await readdir(folder).catch(() => []);
  const taken = present.find((name) => name.toLowerCase() in files || /^scenario\.yml$/i.test(name));
  if (taken) {
    const path = displayPath(join(folder, taken));
    const orMock = isScenarioFile(taken) ? `, or add the mocks that it lacks with: bootcheck init ${path}` : '';
    throw new UsageError(`${path} exists already`, { fix: `choose another name with --name${orMock}` });
  }
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text, { flag: 'wx' });
  return Object.keys(files).map((name) => displayPath(join(folder, name)));
}
