import { interruptAfter } from '../source/interrupt.js';
import type { Location } from '../source/location.js';

const MIB = 1024 * 1024;

/** What one payload may have in all, and how a refusal words it. Each is far beyond what a cloud accepts. */
export const TOTALS = {
  bytes: [4 * MIB, 'it unpacks to more than 4 MiB'],
  lines: [100_000, 'it has more than 100,000 lines'],
  parts: [256, 'it has more than 256 parts'],
  yamlTokens: [200_000, 'its YAML has more than 200,000 tokens'],
  yamlValues: [100_000, 'its YAML, with aliases expanded, has more than 100,000 values'],
  yamlBytes: [4 * MIB, 'its YAML, with aliases expanded, is larger than 4 MiB'],
  patchBytes: [MIB / 4, 'its JSON patches, with what they copy, are larger than 256 KiB'],
  jinjaTags: [20_000, 'it has more than 20,000 jinja tags'],
  shellTokens: [200_000, 'its shell code has more than 200,000 words and signs'],
  shellCommands: [20_000, 'its shell code has more than 20,000 commands'],
  secretCharacters: [100_000, 'its secrets have more than 100,000 characters'],
} as const;
/** The shell's levels are those of its syntax tree, of which one `if` takes three. */
export const DEPTHS = { MIME: 64, YAML: 64, 'JSON patch': 64, jinja: 64, 'shell syntax': 128 } as const;
/** Limit: seconds for reading the user-data, again for finding secrets, and again for the rules. */
const MAX_SECONDS = 10;

export const MAX_BYTES = TOTALS.bytes[0];
export const MAX_LINES = TOTALS.lines[0];

export class LimitError extends Error {
  constructor(
    message: string,
    readonly location?: Location,
  ) {
    super(message);
  }
}

export function checkDepth(what: keyof typeof DEPTHS, depth: number, location: Location | undefined): void {
  if (depth > DEPTHS[what]) throw new LimitError(`its ${what} nests deeper than ${DEPTHS[what]} levels`, location);
}

/** Counts over a whole payload, so that many small bombs are refused like one large one. */
export class Budget {
  readonly #spent = new Map<keyof typeof TOTALS, number>();
  #milliseconds = MAX_SECONDS * 1000;

  left(what: keyof typeof TOTALS): number {
    return TOTALS[what][0] - (this.#spent.get(what) ?? 0);
  }

  spend(what: keyof typeof TOTALS, count: number, location: Location | undefined): void {
    if (count > this.left(what)) throw new LimitError(TOTALS[what][1], location);
    this.#spent.set(what, (this.#spent.get(what) ?? 0) + count);
  }

  /** Call it before parsing: the parser cannot be stopped once it has begun to fill memory. */
  spendOnShell(code: string, location: Location | undefined): void {
    for (const _ of code.matchAll(/\w+|\S/g)) this.spend('shellTokens', 1, location);
  }

  /** Spends time. Text within every other limit can still make a pattern backtrack. */
  timed<T>(work: () => T): T {
    const started = performance.now();
    try {
      return interruptAfter(
        Math.max(1, Math.round(this.#milliseconds)),
        work,
        () => new LimitError(`reading it takes more than ${MAX_SECONDS} seconds`),
      );
    } finally {
      this.#milliseconds -= performance.now() - started;
    }
  }
}
