import * as z from 'zod';
import type { Question } from '../../agent/ask.js';
import { fitOverlay, UPDATE_CERTIFICATES } from '../../agent/overlay.js';
import { type CompanyNetwork, proxyOverlay, proxyVariables } from '../../agent/proxy-overlay.js';
import { runProgram } from '../../checks/probes.js';
import type { Distro } from '../../distros/distro.js';
import { findDistro } from '../../distros/distros.js';
import type { GuestSpec } from '../../drivers/driver.js';
import { type GuestHandle, guestHandle } from '../../drivers/guest-handle.js';
import type { Lease } from '../../drivers/ownership/lease.js';
import { askOrFail } from '../../observe/ask-one.js';
import { type RecipeStep, SCRIPT_PATH } from '../../plan/recipe.js';
import { formatDuration } from '../../source/duration.js';
import { excerpt } from '../../source/excerpts.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { bundleOf, unpack } from '../delivery/unpack.js';
import { builderConfig } from '../delivery/wrapper.js';

const NO_ANSWER = 'could not prepare the image';

export interface Build {
  recipe: readonly RecipeStep[];
  /** The builder, on the base image. */
  spec: GuestSpec;
  /** Of that image. */
  distro?: Distro;
  lease: Lease;
  network: CompanyNetwork;
  onStatus(text: string): void;
  /** Sees what each step printed. */
  onOutput(text: string): void;
  signal: AbortSignal;
}

/** Leaves the builder prepared, generalised and stopped, or gives the finding for the step that failed. */
export async function buildImage(build: Build): Promise<Finding | undefined> {
  const { spec, lease, network, signal } = build;
  const { driver } = lease;
  const guest = guestHandle(driver, spec);
  const { files } = fitOverlay(proxyOverlay(network), build.distro ?? findDistro());

  // The wrapper's boot makes no user and runs no module, so the image holds the steps' work alone.
  await lease.create({ ...spec, disks: [], cloudConfig: builderConfig(driver.backend.driver, spec.name) }, signal);
  await driver.start(spec.name, signal);
  await unpack(guest, 'unpack', await bundleOf(files), signal);
  if (network.certificates.length > 0)
    await askOrFail(guest, runProgram(['/bin/sh', '-c', UPDATE_CERTIFICATES], { work: 'boot' }), signal, NO_ANSWER);

  for (const step of build.recipe) {
    const failure = await takeStep(guest, step, build);
    if (failure) return failure;
  }

  build.onStatus('generalising');
  const remove = [SCRIPT_PATH, ...files.map(({ path }) => path)];
  const question: Question<boolean> = { probe: 'generalise', args: { remove }, work: 'boot', answer: z.boolean() };
  if (!(await askOrFail(guest, question, signal, NO_ANSWER)))
    return newFinding('prepare-failed', build.recipe[0]?.location, 'guest.prepare left the image without cloud-init');
  await driver.stop(spec.name, signal);
  return undefined;
}

async function takeStep(guest: GuestHandle, step: RecipeStep, build: Build): Promise<Finding | undefined> {
  const { signal } = build;
  build.onStatus(step.name);
  if (step.files.length > 0) await guest.driver.push(guest.name, step.files, signal);
  if (!step.argv) return undefined;

  const env = { DEBIAN_FRONTEND: 'noninteractive', ...proxyVariables(build.network) };
  const argv = ['/bin/sh', '-c', 'exec "$@" 2>&1', 'sh', ...step.argv];
  const ran = await askOrFail(guest, runProgram(argv, { env, work: 'image', acts: true }), signal, NO_ANSWER);
  const output = ran?.stdout.text ?? '';
  build.onOutput(`--- ${step.name}\n${output}`);
  if (ran?.exit === 0) return undefined;
  const ending =
    ran?.exit === null ? `did not end within ${formatDuration(ran.seconds * 1000)}` : `failed with exit ${ran?.exit}`;
  const message = `the image was not made: ${step.name} ${ending}`;
  return newFinding('prepare-failed', step.location, message, { evidence: excerpt(output, 'last') });
}
