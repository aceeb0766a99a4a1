import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../source/errors.js';
import { nearest } from '../../source/nearest.js';
import type { Run } from '../../terraform/evaluation/run.js';
import { attempt } from '../../terraform/faults.js';
import { decodeJson, fromData } from '../../terraform/functions/json.js';
import type { ModuleConfig } from '../../terraform/modules/config.js';
import { Module } from '../../terraform/modules/module.js';
import { offerPlannedValues, type TerraformPlan } from '../../terraform/modules/plan.js';
import { asProviderGives, maskIfGenerated } from '../../terraform/modules/sensitive-attributes.js';
import { assumedVariable, variableValue } from '../../terraform/modules/variable.js';
import type { RenderRequest } from '../request.js';
import { checkSensitiveNames, collectionOrText, givenVariables, textForms } from '../variables.js';

/** The root module in `run.dir`, with its variables and with the values given for what an apply would find out. */
export function loadRoot(
  request: RenderRequest,
  run: Run,
  configs: Map<string, ModuleConfig>,
  plan?: TerraformPlan,
): { root: Module; variables: Record<string, string> } {
  const { keys, overrides, env } = request;
  for (const [address, data] of Object.entries(keys.terraform?.values ?? {}))
    run.givenValues.set(address, fromData(data));
  for (const [address, text] of Object.entries(overrides.values ?? {}))
    run.givenValues.set(address, collectionOrText(text, decodeJson));
  for (const [address, value] of run.givenValues) maskIfGenerated(address, asProviderGives(address, value, run), run);
  if (plan) offerPlannedValues(plan, run);
  if (run.assumptions)
    run.assumptions.givenAt = (address) => {
      const given = run.givenValues.get(address);
      return given && asProviderGives(address, given, run);
    };

  // The plan was made with its own variables, so they beat the folder's files.
  const planned = Object.fromEntries(
    Object.entries(plan?.variables ?? {}).map(([name, { value }]) => [name, value ?? null]),
  );
  const given = givenVariables(request, run, autoFiles(run.dir), planned);
  const workspace = {
    run,
    name: env.TF_WORKSPACE || selectedWorkspace(run),
    configs,
    pending: [],
    given: new Set(given.keys()),
  };
  const root = new Module(workspace, run.dir, (block) => {
    const [name = ''] = block.labels;
    const value = given.get(name) ?? assumedVariable(block, run);
    return variableValue(block, value, run, keys.sensitive_vars?.includes(name));
  });
  const declared = [...root.config.blocks.values()].filter(({ type }) => type === 'variable');
  const names = declared.map(({ labels }) => labels[0] ?? '');
  checkSensitiveNames(request, names);
  checkDeclared(request, names);
  // A secret that only a check uses must be masked as well.
  for (const block of declared) attempt(() => root.inputs(block));
  return { root, variables: textForms([...given].filter(([name]) => names.includes(name))) };
}

function autoFiles(dir: string): string[] {
  const names = readdirSync(dir).sort();
  const first = ['terraform.tfvars', 'terraform.tfvars.json'].filter((name) => names.includes(name));
  return [...first, ...names.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name))].map((name) => join(dir, name));
}

function selectedWorkspace(run: Run): string {
  const path = join(run.dir, '.terraform/environment');
  return (existsSync(path) && run.files.text(path).text.trim()) || 'default';
}

/** Terraform too refuses a variable on the command line that nothing declares. */
function checkDeclared({ keys, overrides, locate, isOneOfMany }: RenderRequest, declared: readonly string[]): void {
  // One --var may be meant for several scenarios, so it is checked only when a folder is named directly.
  const flags =
    locate([]) || isOneOfMany ? [] : (overrides.variables ?? []).flatMap((flag) => ('name' in flag ? [flag.name] : []));
  for (const name of [...Object.keys(keys.vars ?? {}), ...flags]) {
    if (declared.includes(name)) continue;
    const meant = nearest(name, declared);
    throw new UsageError(`The Terraform folder declares no variable "${name}".`, {
      location: locate(['vars', name]),
      fix: meant && `Did you mean "${meant}"?`,
    });
  }
}
