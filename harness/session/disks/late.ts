// Terraform attaches some disks once the machine has started, which is after cloud-init has set up its disks.
// An emulated boot keeps no real time, so they come when the boot has stood at one step for a while, or has ended.
import type { GuestDisk } from '../../agent/hardware.js';
import type { GuestHandle } from '../../drivers/guest-handle.js';
import { moduleIn } from '../../observe/module-names.js';

/** The steps before the disks' set-up in which a config can wait. */
const EARLY_SCRIPTS = /bootcmd|consume-user-data/;
const LATE_SCRIPTS = /scripts[_-]/;

export class LateDisks {
  #step?: string | null;
  #isPastSetUp = false;
  #timer?: NodeJS.Timeout;
  #attached?: Promise<void>;

  constructor(
    private readonly guest: GuestHandle,
    private readonly disks: readonly GuestDisk[],
    private readonly signal: AbortSignal,
  ) {}

  /** Hears which step cloud-init is at. */
  notice(step: string | null): void {
    if (step === this.#step || this.disks.length === 0) return;
    this.#step = step;
    this.#isPastSetUp ||= /^modules-/.test(step ?? '') || moduleIn(step ?? '') === 'ssh';
    clearTimeout(this.#timer);
    const isScript = EARLY_SCRIPTS.test(step ?? '') || LATE_SCRIPTS.test(step ?? '');
    if (!this.#isPastSetUp && !isScript) return;
    // A slow step of cloud-init's own must not bring the disk in time for a script that does not wait for it.
    const ms = this.guest.driver.pace.ms(isScript ? 'standstill' : 'stall');
    // Its failure shows in `attach`'s next call.
    this.#timer = setTimeout(() => this.attach().catch(() => {}), ms).unref();
  }

  attach(): Promise<void> {
    clearTimeout(this.#timer);
    this.#attached ??= this.#attachAll();
    return this.#attached;
  }

  async #attachAll(): Promise<void> {
    const { guest, disks, signal } = this;
    const { driver, name } = guest;
    for (const disk of disks) {
      await driver.attachDisk?.(name, disk, signal);
      // So that they are numbered in order, and the checks find them. A guest that is rebooting sees them afterwards.
      const wait = ['/bin/sh', '-c', 'until [ -e "/dev/$0" ]; do sleep 0.2; done', disk.links[0] ?? ''];
      await guest.exec(wait, { timeoutMs: driver.pace.ms('tool'), signal }).catch(() => signal.throwIfAborted());
    }
  }
}
