import { Lease, newGuestName } from '../../drivers/ownership/lease.js';
import { buildImage } from '../../lifecycle/images/build.js';
import { companyNetworkOf } from '../company-network.js';
import type { GuestOrder, HeadStart } from '../make-guest.js';
import { packagesAhead } from './packages-ahead.js';

const INSTALL = 'apt-get update; apt-get install --assume-yes -- "$@"';

interface Base {
  key: string;
  lease: Lease;
  built: Promise<void>;
  isReady: boolean;
  cancel: AbortController;
}

/** A stopped container with a config's packages installed and no user-data run, of which later guests are copies. */
export class WarmBase {
  #base?: Base;

  constructor(
    readonly stateDir: string,
    readonly signal: AbortSignal,
    readonly inBackground: (chore: Promise<void>) => void,
  ) {}

  headStartFor(order: GuestOrder): HeadStart {
    if (!this.#base?.isReady || this.#base.key !== keyOf(order)) return { notes: [] };
    const note =
      `installed ahead of this boot, which can hide or cause a fault of order: ${packagesOf(order).join(', ')}. ` +
      'A plain run and --no-warm install nothing ahead';
    return { copyOf: this.#base.lease.name, notes: [note] };
  }

  /** Tries once for each list of packages. Without a base, boots are only slower. */
  async build(order: GuestOrder): Promise<void> {
    const key = keyOf(order);
    if (this.#base?.key !== key) {
      this.discard();
      if (packagesOf(order).length === 0) return;
      const lease = new Lease(order.driver, newGuestName('warm-base'), order.spec.kind, this.stateDir);
      const cancel = new AbortController();
      const built = install(order, lease, AbortSignal.any([this.signal, cancel.signal])).then(async (isReady) => {
        base.isReady = isReady;
        // `discard` purges again, and reports what fails then.
        if (!isReady) await lease.purge().catch(() => {});
      });
      const base: Base = { key, lease, built, cancel, isReady: false };
      this.#base = base;
    }
    await this.#base.built;
  }

  /** Otherwise every later boot would fail to copy a base that someone has removed. */
  async forgetIfGone(): Promise<void> {
    const base = this.#base;
    if (!base?.isReady) return;
    const state = await base.lease.driver.state(base.lease.name).catch(() => undefined);
    if (state !== 'stopped' && base === this.#base) this.discard();
  }

  discard(): void {
    const base = this.#base;
    this.#base = undefined;
    base?.cancel.abort();
    if (base) this.inBackground(base.built.then(() => base.lease.purge()));
  }
}

/** Readiness and a budget are about when things happen in a boot, so theirs must begin with its user-data. */
export function mayBeHeld({ plan, delivery }: GuestOrder): boolean {
  const { ready, budget } = plan.scenario.settings;
  return delivery === 'direct' && !ready && budget === undefined;
}

async function install(order: GuestOrder, lease: Lease, signal: AbortSignal): Promise<boolean> {
  const argv = ['/bin/sh', '-ec', INSTALL, 'sh', ...packagesOf(order)];
  try {
    const failure = await buildImage({
      recipe: [{ name: 'install', files: [], argv }],
      spec: { ...order.spec, name: lease.name },
      lease,
      network: await companyNetworkOf(order.plan.scenario, []),
      signal,
    });
    return failure === undefined;
  } catch {
    return false;
  }
}

function packagesOf(order: GuestOrder): string[] {
  const { content } = order.plan;
  return content && mayBeHeld(order) ? packagesAhead(content.userData) : [];
}

function keyOf(order: GuestOrder): string {
  return JSON.stringify([order.driver.backend, { ...order.spec, name: undefined }, packagesOf(order)]);
}
