import { deliver, deliveryFindings } from '../boot/deliver.js';
import { type GuestHandle, guestHandle } from '../boot/guest.js';
import { collectLogs } from '../boot/logs.js';
import { observeBoot } from '../boot/observe.js';
import type { BootExpectation } from '../boot/verdict.js';
import type { LocatedCheck } from '../checks/run.js';
import { Lease } from '../drivers/ownership/lease.js';
import { UsageError } from '../source/errors.js';
import { hasError } from '../source/finding.js';
import type { CheckResult, Outcome, Progress, Result } from '../source/result.js';
import type { Backends } from './backends.js';
import { outcomeOf, standingFindings } from './blame.js';
import { addChecks } from './check.js';
import { keptGuestOf } from './kept.js';
import { describeLaunch, overlayFor } from './launch.js';
import { type BootOptions, settingsOf } from './options.js';
import type { Plan } from './plan.js';
import { type Draft, draftOf, machineFinding, textCleaner } from './result.js';
import { createRunFolder } from './run-folder.js';
import { saveRun } from './save.js';
import { rememberSchema } from './schema-source.js';

/** One plan's way from its guest's launch to its saved result. Whatever happens after `start`, `finish` cleans up. */
export class Trial {
  readonly draft: Draft;
  readonly signal: AbortSignal;
  /** Set once the backend has made the guest. */
  guest?: GuestHandle;
  /** cloud-init has ended and the guest is up to stay. */
  settled = false;

  readonly #began = performance.now();
  readonly #files: Record<string, string> = {};
  readonly #clean: (text: string) => string;
  #folder?: string;
  #lease?: Lease;
  #expectation?: BootExpectation;
  #wrongCall?: UsageError;

  constructor(
    readonly plan: Plan,
    readonly options: BootOptions,
  ) {
    this.draft = draftOf(plan);
    this.signal = options.signal ?? new AbortController().signal;
    this.#clean = textCleaner(plan.secrets);
  }

  /** The outcome so far. */
  get outcome(): Outcome {
    return outcomeOf(standingFindings(this.plan, this.draft.findings), this.options.strict);
  }

  get hasError(): boolean {
    return hasError(standingFindings(this.plan, this.draft.findings));
  }

  /** Boots the guest and judges the boot, unless rendering or lint has failed. */
  async start(backends: Backends): Promise<void> {
    const { plan, options, draft, signal } = this;
    const { content, scenario } = plan;
    this.#folder = await createRunFolder(
      options.out ?? 'rendered',
      plan.name,
      content ? { 'user-data': content.payload.bytes } : {},
    );
    if (!content || this.hasError) return;
    const { payload, userData, cloud } = content;

    this.status('looking for a backend');
    const backend = await this.timed('backend', () =>
      backends.choose(scenario.settings.guest, (text) => this.status(text)),
    );
    const launch = describeLaunch(plan, backend, options);
    const { spec, delivery, traced, timeoutMs } = launch;
    draft.findings.push(...deliveryFindings(delivery, userData, cloud.name));
    if (this.hasError) return;

    const { driver } = backend;
    const overlay = await overlayFor(scenario, content, launch);
    const { prepare } = scenario.settings.guest;
    if (prepare) {
      const { preparedImage } = await import('./prepare.js');
      const image = await this.timed('prepare', () => preparedImage(this, prepare, driver, spec));
      if (image === undefined) return;
      spec.image = image;
    }
    const lease = new Lease(driver, spec.name, spec.kind, settingsOf(options).stateDir);
    const create = async (made: typeof spec): Promise<void> => {
      await lease.create(made, signal);
      this.guest = guestHandle(driver, spec);
    };
    this.#lease = lease;
    draft.guest = { driver: driver.backend.driver, kind: spec.kind, name: spec.name, image: spec.image };
    this.status(`launching ${spec.image}`);
    const delivered = await this.timed('launch', () =>
      deliver({ driver, spec, create, overlay, userData, delivery, timeoutMs, signal }),
    );
    draft.notes.push(...launch.notes, ...delivered.notes);
    draft.findings.push(...delivered.findings);

    this.#expectation = {
      userData,
      bytes: delivery === 'native' ? undefined : payload.bytes,
      datasources: cloud.datasources,
      noise: [...cloud.noise, ...delivered.noise],
      traced,
      startedAt: delivered.startedAt,
      timeoutMs,
      budgetMs: scenario.settings.budget,
      follow: options.follow ?? false,
      onProgress: (progress) => this.#report(progress),
      signal,
    };
    await this.#observe(this.#expectation.startedAt);
  }

  async check(checks: readonly LocatedCheck[], suffix?: string): Promise<CheckResult[]> {
    const { plan, guest, draft, signal } = this;
    if (!guest || checks.length === 0) return [];
    this.status('checking');
    return this.timed('checks', () => addChecks(checks, { plan, guest, draft, signal, suffix }));
  }

  /** Shuts the guest down, starts it and judges the new boot. False if it did not come back to stay. */
  async reboot(): Promise<boolean> {
    const { guest, signal } = this;
    if (!guest) return false;
    await guest.driver.stop(guest.name, signal);
    const startedAt = performance.now();
    await guest.driver.start(guest.name, signal);
    await this.#observe(startedAt);
    return this.settled;
  }

  /** Waits for the boot that began at `startedAt`, and adds its verdict. */
  async #observe(startedAt: number): Promise<void> {
    const { guest, draft } = this;
    const expectation = this.#expectation;
    if (!guest || !expectation || !draft.guest) return;
    this.status('waiting for cloud-init');
    this.settled = false;
    const verdict = await this.timed('boot', () => observeBoot(guest, { ...expectation, startedAt }));
    // A later boot's verdict covers the earlier ones too.
    const known = new Set(draft.findings.map((finding) => JSON.stringify(finding)));
    draft.findings.push(...verdict.findings.filter((finding) => !known.has(JSON.stringify(finding))));
    draft.notes.push(...verdict.notes);
    draft.guest = { ...draft.guest, ...verdict.system };
    draft.timeline = verdict.timeline;
    Object.assign(this.#files, verdict.files);
    this.settled = verdict.settled;
    if (verdict.schema)
      await rememberSchema(this.options.image ?? this.plan.scenario.settings.guest.image, verdict.schema, this.options);
  }

  /** Records why the work could not go on. */
  fail(error: unknown): void {
    if (error instanceof UsageError) this.#wrongCall = error;
    const message = 'the run was interrupted before it had a verdict';
    this.draft.findings.push(
      this.signal.aborted
        ? { rule: 'interrupted', severity: 'error', stage: 'boot', fault: 'machine', message }
        : machineFinding('machine-error', error),
    );
  }

  /** Fetches the logs, purges or keeps the guest, and saves the result. Throws only for a wrong call. */
  async finish(): Promise<Result> {
    const { plan, draft } = this;
    await this.#collect().catch((error) => this.fail(error));
    await this.#release().catch((error) => draft.findings.push(machineFinding('purge-failed', error)));
    const before = Object.values(plan.seconds).reduce((sum, seconds) => sum + seconds, 0);
    draft.seconds.total = before + (performance.now() - this.#began) / 1000;
    const result = await saveRun({ plan, draft, folder: this.#folder, logs: this.#files, strict: this.options.strict });
    if (this.#wrongCall) throw this.#wrongCall;
    return result;
  }

  appendLog(name: string, text: string): void {
    this.#files[name] = (this.#files[name] ?? '') + text;
  }

  status(text: string): void {
    this.#report({ type: 'status', text });
  }

  async timed<T>(phase: string, work: () => Promise<T>): Promise<T> {
    const started = performance.now();
    try {
      return await work();
    } finally {
      this.draft.seconds[phase] = (this.draft.seconds[phase] ?? 0) + (performance.now() - started) / 1000;
    }
  }

  #report(progress: Progress): void {
    this.options.onProgress?.(this.plan.name, { ...progress, text: this.#clean(progress.text) });
  }

  async #collect(): Promise<void> {
    const { guest, draft, plan } = this;
    if (!guest || !plan.content) return;
    const { cloud, userData } = plan.content;
    this.status('saving the logs');
    await this.timed('collect', async () => {
      const { files, problems } = await collectLogs(guest);
      Object.assign(this.#files, { ...files, ...this.#files });
      draft.notes.push(...problems);
      if (this.signal.aborted) return;
      const review = await cloud.review?.({ ask: guest.ask, logs: files, userData, signal: this.signal });
      draft.findings.push(...(review?.findings ?? []));
      Object.assign(this.#files, review?.files);
    });
  }

  async #release(): Promise<void> {
    const lease = this.#lease;
    const { draft, options } = this;
    if (!lease) return;
    const isWanted = options.keep === 'always' || (options.keep === 'failed' && this.outcome !== 'passed');
    if (isWanted && this.guest && draft.guest && !this.signal.aborted) {
      try {
        await lease.keep(keptGuestOf(this.plan, draft.guest, options));
        draft.guest = {
          ...draft.guest,
          kept: true,
          address: await lease.driver.address(lease.name).catch(() => undefined),
        };
        return;
      } catch (error) {
        this.fail(error);
      }
    }
    this.status('purging the guest');
    await this.timed('purge', () => lease.purge());
  }
}
