import type { Location } from './location.js';

export interface ErrorDetails {
  /** What to do about it, ideally one command. */
  fix?: string;
  location?: Location;
  cause?: unknown;
}

/** An expected failure, shown as a message and never as a stack trace. `fix` and `location` may say more. */
export abstract class BootcheckError extends Error {
  readonly fix?: string;
  readonly location?: Location;

  constructor(message: string, { fix, location, cause }: ErrorDetails = {}) {
    super(message, { cause });
    this.fix = fix;
    this.location = location;
  }
}

/** A wrong call or an invalid scenario file: exit 2. */
export class UsageError extends BootcheckError {
  override readonly name: string = 'UsageError';
}

/** The host or the backend failed, so nothing is known about the user-data: exit 3. */
export class MachineError extends BootcheckError {
  override readonly name: string = 'MachineError';
}

/** This backend cannot make such a guest, however often it is asked. */
export class UnsupportedError extends MachineError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A target that is not there, or a Terraform folder in which nothing sends user-data. */
export class NoUserData extends UsageError {}

/** A scenario uses a variable or a mock that it does not give, as a base may. */
export class NotGiven extends UsageError {}
