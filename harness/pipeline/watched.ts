import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Result } from '../source/result.js';
import type { Backends } from './backends.js';
import { collect } from './conclude.js';
import { type BootOptions, settingsOf } from './options.js';
import type { Plan } from './plan.js';
import { playScenario } from './play.js';
import { recheck } from './recheck.js';
import { removeRunFolder } from './run-folder.js';
import { Spare } from './spare.js';
import { Trial } from './trial.js';

export interface WatchOptions extends BootOptions {
  allowHostSteps?: boolean;
  signal: AbortSignal;
  onResult(result: Result): void;
  /** A wrong call, an invalid scenario or a failed purge. The watch goes on. */
  onError(error: unknown): void;
}

/** Runs one scenario's boots, a few at a time. */
export type Queue = (work: () => Promise<void>) => Promise<void>;

/** One scenario under watch. Its last guest stays up, for the checks to run on again. */
export class Watched {
  #keys?: { boot: string; checks: string };
  #trial?: Trial;
  #cancel = new AbortController();
  #work: Promise<void> = Promise.resolve();
  readonly #spare: Spare;
  #chores: Promise<unknown> = Promise.resolve();

  constructor(
    name: string,
    readonly backends: Backends,
    readonly queue: Queue,
    readonly options: WatchOptions,
  ) {
    this.#spare = new Spare(name, settingsOf(options).stateDir, options.signal);
  }

  /** Does the least that this version of the scenario needs. A changed config always gets a fresh guest. */
  update(plan: Plan): void {
    const keys = {
      boot: bootKey(plan),
      checks: JSON.stringify([plan.scenario.settings.checks, plan.scenario.settings.allow]),
    };
    const before = this.#keys;
    this.#keys = keys;
    if (before?.boot === keys.boot && before.checks === keys.checks) return;
    // Steps change the guest, so it no longer shows what the checks saw.
    if (before?.boot === keys.boot && plan.scenario.settings.steps.length === 0) this.#checkAgain(plan);
    else this.#boot(plan);
  }

  async close(): Promise<void> {
    this.#retire();
    await this.#work;
    this.#inBackground(this.#spare.discard());
    await this.#chores;
  }

  #boot(plan: Plan): void {
    this.#retire();
    this.#cancel = new AbortController();
    const signal = AbortSignal.any([this.options.signal, this.#cancel.signal]);
    const { options, backends } = this;
    const trial = new Trial(plan, { ...options, signal });
    this.#trial = trial;
    this.#work = this.queue(async () => {
      if (signal.aborted) return;
      await playScenario(trial, backends, options.allowHostSteps, this.#spare).catch((error) => trial.fail(error));
      if (!signal.aborted || options.signal.aborted) await collect(trial).catch((error) => trial.fail(error));
      // A stale run must not become `latest`.
      if (signal.aborted && !options.signal.aborted) return removeRunFolder(trial.folder);
      const result = await trial.save();
      if (result.outcome === 'errored') backends.forget();
      if (signal.aborted) return;
      options.onResult(result);
      this.#spare.renew();
    }).catch(options.onError);
  }

  #checkAgain(plan: Plan): void {
    const trial = this.#trial;
    this.#work = this.#work
      .then(async () => {
        if (!trial || trial.signal.aborted) return;
        if (!trial.settled) return this.#boot(plan);
        const result = await recheck(trial, plan);
        if (!trial.signal.aborted) this.options.onResult(result);
      })
      .catch(this.options.onError);
  }

  #retire(): void {
    const trial = this.#trial;
    this.#cancel.abort();
    this.#inBackground(this.#work.then(() => trial?.lease?.purge()));
  }

  #inBackground(chore: Promise<void>): void {
    this.#chores = Promise.all([this.#chores, chore.catch(this.options.onError)]);
  }
}

/** The files that a scenario puts into its guest, beside the user-data. */
export function guestInputs({ scenario: { settings, baseDir } }: Plan): string[] {
  const steps = [...(settings.guest.prepare ?? []), ...settings.steps];
  const copied = steps.flatMap((step) => ('copy' in step ? step.copy : 'script' in step ? step.script : []));
  return [...copied, ...(settings.guest.ca_certs ?? [])].map((path) => resolve(baseDir, path));
}

/** All that decides what the boot does. */
function bootKey(plan: Plan): string {
  const { checks: _checks, allow: _allow, ...settings } = plan.scenario.settings;
  const payload = plan.content?.payload;
  const copied = guestInputs(plan).map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
  return JSON.stringify([settings, payload?.bytes.toString('base64'), payload?.resource, plan.findings, copied]);
}
