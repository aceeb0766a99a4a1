import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../source/errors.js';
import { displayPath, type Location } from '../source/location.js';
import { Run } from '../terraform/evaluation/run.js';
import { Fault, renderError, Unknowable } from '../terraform/faults.js';
import { InputFiles } from '../terraform/files.js';
import { LIMITS } from '../terraform/limits.js';
import { configFiles } from '../terraform/modules/config.js';
import type { Module } from '../terraform/modules/module.js';
import { type Plan, plannedResources, plannedSettings, planSchema } from '../terraform/modules/plan.js';
import { settingsOf } from '../terraform/modules/settings.js';
import { asText } from '../terraform/values/expect.js';
import { type Candidate, candidatesIn } from './candidates.js';
import { deliveredBy } from './decode.js';
import { type Content, failedRendering, requireFile, toRendering } from './findings.js';
import { attempt, describeMachine, imageOf, imageWarnings, MACHINES, valuesAt } from './machines.js';
import type { Rendering, RenderRequest } from './request.js';
import { loadRoot } from './root-module.js';

/** One Rendering for each resource instance in a Terraform folder that sends user-data. */
export function renderFolder(request: RenderRequest): Rendering[] {
  const run = new Run(resolve(request.baseDir, request.keys.terraform?.dir ?? '.'), new InputFiles());
  try {
    return renderResources(request, run);
  } catch (error) {
    return [failedRendering(run.files, run, error)];
  }
}

function renderResources(request: RenderRequest, run: Run): Rendering[] {
  const { plan, at } = readPlan(request, run.files) ?? {};
  const location = request.locate(['terraform', 'dir']);
  if (!existsSync(join(run.dir, '/')))
    throw new UsageError(`There is no folder ${displayPath(run.dir)}.`, { location });
  if (!plan && configFiles(run.dir).length === 0)
    throw new UsageError(`${displayPath(run.dir)} has no .tf file.`, { location });
  const { root, variables } = loadRoot(request, run, plan);
  const planned = plan && at ? plannedCandidates(plan, at) : [];
  const configured = candidatesIn(root).filter(
    (one) => attempt(one.settings) || !planned.some((other) => covers(one.address, other.address)),
  );
  const all = [...configured, ...planned.filter((one) => !configured.some(({ address }) => address === one.address))];
  const sending = select(all, request).filter((candidate) => attempt(() => sendsUserData(candidate)) !== false);
  const notes = run.warnings.filter(({ rule }) => rule === 'config-not-read');
  if (sending.length === 0)
    throw new UsageError(`No resource in ${displayPath(run.dir)} sends user-data.`, {
      location,
      fix: notes[0]
        ? `${notes[0].message} ${notes[0].fix}`
        : `These are looked for: ${[...MACHINES.keys()].join(', ')}.`,
    });
  return sending.map((candidate) => {
    const fallback = planned.find((other) => other !== candidate && other.address === candidate.address);
    return {
      address: candidate.address,
      ...toRendering(run.files, run, () => ({ ...contentOf(candidate, fallback, root), variables })),
    };
  });
}

/** An attribute that is null or empty sends nothing. */
function sendsUserData({ type, settings }: Candidate): boolean {
  const given = settings();
  const values = Object.keys(MACHINES.get(type)?.sources ?? {}).flatMap((path) => valuesAt(given, path));
  return values.some((value) => value.kind !== 'string' || value.text !== '');
}

function contentOf(candidate: Candidate, fallback: Candidate | undefined, root: Module): Content {
  const { address, type } = candidate;
  try {
    const settings = candidate.settings();
    const kind = MACHINES.get(type);
    const content = kind && deliveredBy(kind, settings, root.run);
    if (!content) throw new Fault([renderError('invalid-value', `${address} has no user-data.`, settings.at)]);
    root.run.warnings.push(...imageWarnings(candidate.image()));
    return { ...content, resource: describeMachine(address, type, settings, awsRegion(root)) };
  } catch (error) {
    const planned = error instanceof Unknowable && fallback && attempt(() => contentOf(fallback, undefined, root));
    if (planned) return planned;
    throw error;
  }
}

function awsRegion(root: Module): string | undefined {
  const provider = root.config.providers.find(
    ({ labels, attributes }) => labels[0] === 'aws' && !attributes.has('alias'),
  );
  return provider && attempt(() => valuesAt(settingsOf(provider, root), 'region').map(asText)[0]);
}

/** An address also stands for its instances, and a module's for all that is in it. */
function covers(wanted: string, address: string): boolean {
  return address === wanted || address.startsWith(`${wanted}[`) || address.startsWith(`${wanted}.`);
}

function select(candidates: Candidate[], { keys, overrides, locate }: RenderRequest): Candidate[] {
  const wanted = overrides.resource ?? keys.terraform?.resource;
  const chosen = candidates.filter(({ address }) => !wanted || covers(wanted, address) || covers(address, wanted));
  if (chosen.length > 0 || candidates.length === 0) return chosen;
  throw new UsageError(`No resource ${wanted} sends user-data.`, {
    location: overrides.resource ? undefined : locate(['terraform', 'resource']),
    fix: `Choose from: ${candidates.map(({ address }) => address).join(', ')}.`,
  });
}

function readPlan(
  { keys, overrides, baseDir, locate }: RenderRequest,
  files: InputFiles,
): { plan: Plan; at: Location } | undefined {
  const path = overrides.plan ? resolve(overrides.plan) : keys.terraform?.plan && resolve(baseDir, keys.terraform.plan);
  if (!path) return undefined;
  requireFile(path, files, overrides.plan ? undefined : locate(['terraform', 'plan']), LIMITS.planBytes);
  const at = { file: displayPath(path) };
  try {
    return { at, plan: planSchema.parse(JSON.parse(new TextDecoder().decode(files.bytes(path)))) };
  } catch (cause) {
    throw new UsageError('This is not a plan in UTF-8 JSON.', {
      location: at,
      cause,
      fix: 'terraform plan -out=tfplan && terraform show -json tfplan > plan.json',
    });
  }
}

function plannedCandidates(plan: Plan, at: Location): Candidate[] {
  const isMachine = ({ mode, type }: { mode?: string; type: string }): boolean => mode !== 'data' && MACHINES.has(type);
  return plannedResources(plan)
    .filter(isMachine)
    .map((resource) => {
      const settings = plannedSettings(resource, plan, at);
      return {
        address: resource.address,
        type: resource.type,
        settings: () => settings,
        image: () => imageOf(settings),
      };
    });
}
