import { BootcheckError, messageOf } from '../source/errors.js';
import { formatLocation } from '../source/location.js';

export function describeError(error: unknown): string {
  if (error instanceof BootcheckError) {
    const place = error.location ? `${formatLocation(error.location)}: ` : '';
    return `error: ${place}${error.message}${error.fix ? `\nfix: ${error.fix}` : ''}`;
  }
  if (error instanceof Error && !('syscall' in error))
    return `error: this is a bug in bootcheck; please report it\n${error.stack}`;
  return `error: ${messageOf(error)}`;
}
