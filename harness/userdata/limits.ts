import type { Location } from '../source/location.js';

/** How much user-data the model takes in. Each is far beyond what a cloud accepts. */
export const LIMITS = {
  bytes: 4 * 1024 * 1024,
  parts: 256,
  depth: 64,
  yamlTokens: 200_000,
  yamlNodes: 100_000,
  shellCommands: 20_000,
} as const;

export class LimitError extends Error {
  constructor(
    message: string,
    readonly location?: Location,
  ) {
    super(message);
  }
}

/** Counts what one payload unpacks to, so that many small bombs are refused like one large one. */
export class Budget {
  #bytes: number = LIMITS.bytes;
  #parts: number = LIMITS.parts;

  get bytesLeft(): number {
    return this.#bytes;
  }

  spendBytes(count: number, location: Location): void {
    this.#bytes -= count;
    if (this.#bytes < 0) throw new LimitError(`it unpacks to more than ${LIMITS.bytes >> 20} MiB`, location);
  }

  spendPart(location: Location): void {
    if (--this.#parts < 0) throw new LimitError(`it has more than ${LIMITS.parts} parts`, location);
  }
}
