import type { Overlay } from '../../agent/overlay.js';
import { differOnlyInLateFiles, startAhead } from '../../boot/delivery/ahead.js';
import type { GuestSpec } from '../../drivers/driver.js';
import { Lease, newGuestName } from '../../drivers/ownership/lease.js';
import type { GuestOrder, HeadStart } from '../make-guest.js';
import { mayBeHeld, WarmBase } from './warm-base.js';

interface Made {
  lease: Lease;
  shape: string;
  /** Undefined if the guest could not be made. */
  overlay: Promise<Overlay | undefined>;
}

/** The next guest of a watched scenario, made like the last one. No user-data has run in it. */
export class Spare {
  #order?: GuestOrder;
  #made?: Made;
  readonly #base: WarmBase;
  readonly #closing = new AbortController();

  constructor(
    readonly scenario: string,
    readonly stateDir: string,
    /** Takes a purge that nothing needs to wait for. */
    readonly inBackground: (chore: Promise<void>) => void,
  ) {
    this.#base = new WarmBase(stateDir, this.#closing.signal, inBackground);
  }

  /** Hands over what is ready and fits the order. */
  async take(order: GuestOrder): Promise<HeadStart> {
    const made = this.#made;
    this.#order = order;
    this.#made = undefined;
    const warm = this.#base.headStartFor(order);
    if (made && (await fits(made, order, warm).catch(() => false))) return { ...warm, lease: made.lease };
    if (made) this.#purge(made);
    await this.#base.forgetIfGone();
    return this.#base.headStartFor(order);
  }

  /** `warm` is whether the last order's packages may be installed ahead. */
  async renew(warm: boolean): Promise<void> {
    const order = this.#order;
    if (!order || this.#made || !(order.delivery === 'wrapper' || mayBeHeld(order))) return;
    if (warm) await this.#base.build(order);
    if (order === this.#order && !this.#made) this.#made = this.#make(order);
  }

  discard(): void {
    this.#closing.abort();
    this.#order = undefined;
    if (this.#made) this.#purge(this.#made);
    this.#base.discard();
  }

  #purge({ lease, overlay }: Made): void {
    this.inBackground(overlay.then(() => lease.purge()));
  }

  #make(order: GuestOrder): Made {
    const { driver, delivery } = order;
    const { signal } = this.#closing;
    const warm = this.#base.headStartFor(order);
    const spec = { ...order.spec, name: newGuestName(this.scenario), copyOf: warm.copyOf };
    const lease = new Lease(driver, spec.name, spec.kind, this.stateDir);
    const start = async (): Promise<Overlay> => {
      const overlay = await order.overlayFor(spec);
      const create = (asked: GuestSpec): Promise<void> => lease.create(asked, signal);
      await startAhead({ driver, spec, create, overlay, delivery, signal });
      return overlay;
    };
    return { lease, shape: shapeOf(order, warm), overlay: start().catch(() => undefined) };
  }
}

async function fits({ lease, shape, overlay }: Made, order: GuestOrder, warm: HeadStart): Promise<boolean> {
  const held = shape === shapeOf(order, warm) && (await overlay);
  if (!held || (await lease.driver.state(lease.name)) !== 'running') return false;
  return order.delivery === 'wrapper' || differOnlyInLateFiles(held, await order.overlayFor(lease));
}

function shapeOf(order: GuestOrder, { copyOf }: HeadStart): string {
  const { driver, spec, delivery } = order;
  return JSON.stringify([driver.backend, delivery, mayBeHeld(order), { ...spec, name: undefined, copyOf }]);
}
