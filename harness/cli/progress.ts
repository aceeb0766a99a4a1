import type { Ora } from 'ora';
import { inert } from '../report/inert.js';
import { shorten } from '../source/excerpts.js';

const LONGEST_STATUS = 120;

/** Standard error's view of a run: on a terminal one live line a scenario, elsewhere one plain line a change. */
export class ProgressDisplay {
  readonly #statuses = new Map<string, string>();
  #spinner?: Ora;
  #isPaused = false;

  constructor(readonly style: { live: boolean; color: boolean }) {}

  /** Until this is called, lines are plain. */
  async animate(): Promise<void> {
    // A terminal that a program opens, as `docker run -t` does in a job, may have no width: ora would never finish clearing it.
    if (!this.style.live || !process.stderr.columns) return;
    const { default: ora } = await import('ora');
    // Standard input is left alone, so that Ctrl-C stays a signal.
    this.#spinner = ora({ discardStdin: false, isEnabled: true, color: this.style.color ? 'cyan' : false });
  }

  update(scenario: string, status: string): void {
    const line = inert(`${scenario}: ${shorten(status, LONGEST_STATUS)}`).replace(/\s+/g, ' ');
    if (this.#statuses.get(scenario) === line) return;
    this.#statuses.set(scenario, line);
    if (this.#spinner) this.#draw();
    else this.log(line);
  }

  /** Takes away one scenario's line, or all. */
  remove(scenario?: string): void {
    if (scenario === undefined) this.#statuses.clear();
    else this.#statuses.delete(scenario);
    this.#draw();
  }

  /** A line that stays. */
  log(text: string): void {
    this.above(() => process.stderr.write(`${inert(text)}\n`));
  }

  above(write: () => void): void {
    this.#spinner?.clear();
    write();
    if (this.#spinner?.isSpinning) this.#spinner.render();
  }

  /** Leaves the terminal to another program. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#isPaused = true;
    this.#draw();
    try {
      return await work();
    } finally {
      this.#isPaused = false;
      this.#draw();
    }
  }

  #draw(): void {
    const spinner = this.#spinner;
    if (!spinner || this.#isPaused || this.#statuses.size === 0) {
      spinner?.stop();
      return;
    }
    const width = (process.stderr.columns || 80) - 3;
    spinner.text = [...this.#statuses.values()].map((line) => line.slice(0, width)).join('\n  ');
    if (!spinner.isSpinning) spinner.start();
  }
}
