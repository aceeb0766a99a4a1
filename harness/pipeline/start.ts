import { deliver, deliveryFindings } from '../boot/deliver.js';
import { guestHandle } from '../boot/guest.js';
import type { GuestSpec } from '../drivers/driver.js';
import { Lease } from '../drivers/ownership/lease.js';
import type { Backends } from './backends.js';
import { describeLaunch, overlayFor } from './launch.js';
import { settingsOf } from './options.js';
import { createRunFolder } from './run-folder.js';
import type { Spare } from './spare.js';
import type { Trial } from './trial.js';

/** Boots the trial's guest and judges the boot, unless rendering or lint has failed. */
export async function startTrial(trial: Trial, backends: Backends, spare?: Spare): Promise<void> {
  const { plan, options, draft, signal } = trial;
  const { content, scenario } = plan;
  const onStatus = (text: string): void => trial.status(text);
  trial.folder = await createRunFolder(
    options.out ?? 'rendered',
    plan.name,
    content ? { 'user-data': content.payload.bytes } : {},
  );
  if (!content || trial.hasError) return;
  const { payload, userData, cloud } = content;

  const backend = await trial.timed('backend', () => backends.choose(scenario.settings.guest, onStatus));
  const { driver } = backend;
  const launch = describeLaunch(plan, backend, options);
  const { spec, delivery, traced, timeoutMs } = launch;
  draft.findings.push(...deliveryFindings(delivery, userData, cloud.name));
  if (trial.hasError) return;

  const { prepare } = scenario.settings.guest;
  if (prepare) {
    const { preparedImage } = await import('./prepare.js');
    const image = await trial.timed('prepare', () => preparedImage(trial, prepare, driver, spec));
    if (image === undefined) return;
    spec.image = image;
  }

  // Only a direct delivery makes the guest without starting it.
  const made = delivery === 'direct' ? await spare?.take(driver, spec) : undefined;
  const lease = made ?? new Lease(driver, spec.name, spec.kind, settingsOf(options).stateDir);
  trial.lease = lease;
  spec.name = lease.name;
  const create = async (asked: GuestSpec): Promise<void> => {
    if (!made) await lease.create(asked, signal);
    trial.guest = guestHandle(driver, spec);
  };
  const overlay = await overlayFor(scenario, content, launch);
  draft.guest = { driver: driver.backend.driver, kind: spec.kind, name: spec.name, image: spec.image };
  onStatus(`launching ${spec.image}`);
  const request = { driver, spec, create, overlay, userData, delivery, timeoutMs, onStatus, signal };
  const { notes, findings, noise, startedAt } = await trial.timed('launch', () => deliver(request));
  draft.notes.push(...launch.notes, ...notes);
  draft.findings.push(...findings);

  await trial.observe({
    userData,
    bytes: delivery === 'native' ? undefined : payload.bytes,
    datasources: cloud.datasources,
    noise: [...cloud.noise, ...noise],
    traced,
    startedAt,
    timeoutMs,
    budgetMs: scenario.settings.budget,
    follow: options.follow ?? false,
    onProgress: (progress) => trial.progress(progress),
    signal,
  });
}
