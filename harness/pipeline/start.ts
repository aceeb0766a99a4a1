import type { GuestFacts, Overlay } from '../agent/overlay.js';
import { type Delivery, deliver, deliveryFindings } from '../boot/deliver.js';
import { guestHandle } from '../boot/guest.js';
import type { Driver, GuestSpec } from '../drivers/driver.js';
import { Lease } from '../drivers/ownership/lease.js';
import type { Backends } from './backends.js';
import { describeLaunch, overlayFor } from './launch.js';
import { settingsOf } from './options.js';
import type { Plan } from './plan.js';
import { createRunFolder } from './run-folder.js';
import { learnSchema } from './schema-source.js';
import type { Trial } from './trial.js';

/** The guest that a trial is about to make. */
export interface GuestOrder {
  plan: Plan;
  driver: Driver;
  spec: GuestSpec;
  delivery: Delivery;
  overlayFor(guest: GuestFacts): Promise<Overlay>;
}

/** What was made for an order before it came. */
export interface HeadStart {
  /** A guest that `startAhead` has started. */
  lease?: Lease;
  copyOf?: string;
  notes: string[];
}

export type TakeHeadStart = (order: GuestOrder) => Promise<HeadStart>;

/** Boots the trial's guest and judges the boot, unless rendering or lint has failed. */
export async function startTrial(trial: Trial, backends: Backends, takeHeadStart?: TakeHeadStart): Promise<void> {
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

  const order: GuestOrder = {
    plan,
    driver,
    spec,
    delivery,
    overlayFor: (guest) => overlayFor(scenario, content, guest, traced),
  };
  const { notes, findings, noise, startedAt } = await trial.timed('launch', async () => {
    // A cancelled trial must leave the spare to the one that follows it.
    signal.throwIfAborted();
    const ahead = await takeHeadStart?.(order);
    const lease = ahead?.lease ?? new Lease(driver, spec.name, spec.kind, settingsOf(options).stateDir);
    const guest = guestHandle(driver, lease);
    trial.lease = lease;
    if (ahead?.lease) trial.guest = guest;
    draft.guest = { driver: driver.backend.driver, kind: spec.kind, name: lease.name, image: spec.image };
    draft.notes.push(...launch.notes, ...(ahead?.notes ?? []));
    onStatus(`launching ${spec.image}`);
    return deliver({
      driver,
      spec: { ...spec, name: lease.name, copyOf: ahead?.copyOf },
      async create(asked): Promise<void> {
        await lease.create(asked, signal);
        trial.guest = guest;
      },
      beforeBoot:
        prepare || ahead?.copyOf
          ? undefined
          : () => learnSchema(guest, options.image ?? scenario.settings.guest.image, options),
      isAhead: ahead?.lease !== undefined,
      overlay: await order.overlayFor(lease),
      userData,
      delivery,
      timeoutMs,
      onStatus,
      signal,
    });
  });
  draft.notes.push(...notes);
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
