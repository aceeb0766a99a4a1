import { readFileSync } from 'node:fs';
import { packageFile } from '../host/package-files.js';

/** The text of a file under harness/guest/. */
export function guestFile(path: string): string {
  return readFileSync(packageFile('harness', 'guest', path), 'utf8');
}
