import type { GuestFacts, Overlay } from '../agent/overlay.js';
import { type Delivered, type Delivery, deliver } from '../boot/deliver.js';
import { guestHandle } from '../boot/guest.js';
import type { Driver, GuestSpec } from '../drivers/driver.js';
import { Lease } from '../drivers/ownership/lease.js';
import type { UserData } from '../userdata/model.js';
import { settingsOf } from './options.js';
import type { Plan } from './plan.js';
import { learnSchema } from './schema-source.js';
import type { Trial } from './trial.js';

/** The guest that a trial is about to make. */
export interface GuestOrder {
  plan: Plan;
  driver: Driver;
  spec: GuestSpec;
  delivery: Delivery;
  userData: UserData;
  timeoutMs: number;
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

/** Gives the trial its guest, made now or ahead, and starts the boot under test. */
export async function makeGuest(trial: Trial, order: GuestOrder, takeHeadStart?: TakeHeadStart): Promise<Delivered> {
  const { options, draft, signal } = trial;
  const { plan, driver, spec, delivery, userData, timeoutMs } = order;
  // A cancelled trial must leave the spare to the one that follows it.
  signal.throwIfAborted();
  const ahead = await takeHeadStart?.(order);
  const lease = ahead?.lease ?? new Lease(driver, spec.name, spec.kind, settingsOf(options).stateDir);
  const guest = guestHandle(driver, lease);
  trial.lease = lease;
  if (ahead?.lease) trial.guest = guest;
  draft.guest = { driver: driver.backend.driver, kind: spec.kind, name: lease.name, image: spec.image };
  draft.notes.push(...(ahead?.notes ?? []));

  const { image, prepare } = plan.scenario.settings.guest;
  const isPlainImage = !prepare && !ahead?.copyOf;
  trial.status(`launching ${spec.image}`);
  return deliver({
    driver,
    spec: { ...spec, name: lease.name, copyOf: ahead?.copyOf },
    async create(asked): Promise<void> {
      await lease.create(asked, signal);
      trial.guest = guest;
    },
    beforeBoot: isPlainImage ? () => learnSchema(guest, options.image ?? image, options) : undefined,
    isAhead: ahead?.lease !== undefined,
    overlay: await order.overlayFor(lease),
    userData,
    delivery,
    timeoutMs,
    onStatus: (text) => trial.status(text),
    signal,
  });
}
