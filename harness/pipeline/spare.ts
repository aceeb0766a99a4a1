import type { Driver, GuestSpec } from '../drivers/driver.js';
import { Lease, newGuestName } from '../drivers/ownership/lease.js';

interface Made {
  lease: Lease;
  shape: string;
  isReady: Promise<boolean>;
}

/** A container made ahead of its boot, like the last one asked for. It has never run, so it is as fresh as any. */
export class Spare {
  #wanted?: { driver: Driver; spec: GuestSpec };
  #made?: Made;

  constructor(
    readonly scenario: string,
    readonly stateDir: string,
    readonly signal: AbortSignal,
  ) {}

  /** Hands the guest over, if it is what `spec` asks for. */
  async take(driver: Driver, spec: GuestSpec): Promise<Lease | undefined> {
    const made = this.#made;
    this.#wanted = { driver, spec: { ...spec } };
    this.#made = undefined;
    if (made?.shape === shapeOf(driver, spec) && (await made.isReady)) return made.lease;
    await made?.lease.purge();
    return undefined;
  }

  renew(): void {
    if (this.#made || !this.#wanted) return;
    const { driver, spec } = this.#wanted;
    const lease = new Lease(driver, newGuestName(this.scenario), spec.kind, this.stateDir);
    const isReady = lease.create({ ...spec, name: lease.name }, this.signal).then(
      () => true,
      () => false,
    );
    this.#made = { lease, shape: shapeOf(driver, spec), isReady };
  }

  async discard(): Promise<void> {
    await this.#made?.lease.purge();
  }
}

function shapeOf({ backend }: Driver, spec: GuestSpec): string {
  return JSON.stringify([backend, { ...spec, name: undefined }]);
}
