// How the client prints.
import { writeSync } from 'node:fs';

const CLEAR_LINE = '\x1b[2K\x1b[0A\x1b[0E';

export class Exit extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A refusal by the daemon. */
export const failed = (command, message) => new Exit(2, `${command} failed: ${message}`);
export const listed = (message) => `The following errors occurred:\n${message}`;

/** The spinner goes to standard output even when that is a pipe. */
export function spin(text) {
  writeSync(1, `${CLEAR_LINE}${text ? `${text} \b/\b ` : ''}${CLEAR_LINE}`);
}

export function say(text) {
  writeSync(1, `${text}\n`);
}

export function sayJson(value) {
  say(JSON.stringify(value, null, 4));
}
