import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { displayPath, type Location } from '../source/location.js';
import { MappedText } from '../source/mapped-text.js';
import { Fault, refusal, renderError } from './faults.js';
import { inMiB, LIMITS, pastLimit } from './limits.js';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EACCES: 'permission denied',
};

/** A file that cannot be read: the user-data's fault when it names the file, else the caller's. */
export class Unreadable extends Fault {
  constructor(path: string, reason: string) {
    super([renderError('file-unreadable', `Cannot read ${displayPath(path)}: ${reason}.`)]);
  }
}

/** Reads the user's files, each once, and remembers which. */
export class InputFiles {
  readonly #contents = new Map<string, Buffer | undefined>();

  /** Absolute. A file that was missing counts, since making it changes the result. */
  get paths(): string[] {
    return [...this.#contents.keys()];
  }

  bytes(path: string, limit: number = LIMITS.fileBytes): Buffer {
    const absolute = resolve(path);
    let bytes = this.#contents.get(absolute);
    if (!bytes) {
      this.#contents.set(absolute, undefined);
      bytes = readWithin(absolute, limit);
      this.#contents.set(absolute, bytes);
    }
    return bytes;
  }

  /** Terraform reads UTF-8 and nothing else. A byte order mark is kept. */
  text(path: string, limit?: number): MappedText {
    const bytes = this.bytes(path, limit);
    const file = displayPath(path);
    if (!isUtf8(bytes)) {
      const lines = bytes.toString('latin1').split('\n');
      throw notUtf8(bytes, { file, line: lines.findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))) + 1 });
    }
    return MappedText.verbatim(bytes.toString(), file);
  }
}

function readWithin(path: string, limit: number): Buffer {
  try {
    const stats = statSync(path);
    if (!stats.isFile())
      throw new Unreadable(path, stats.isDirectory() ? 'it is a folder' : 'it is not a regular file');
    if (stats.size > limit)
      throw pastLimit(`The file has ${stats.size} bytes; the limit is ${inMiB(limit)}.`, { file: displayPath(path) });
    return readFileSync(path);
  } catch (error) {
    if (error instanceof Fault) throw error;
    const code = (error as NodeJS.ErrnoException).code ?? '';
    throw new Unreadable(path, REASONS[code] ?? code);
  }
}

export function notUtf8(bytes: Buffer, at?: Location): Fault {
  const isUtf16 = ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2));
  const message = `The file is ${isUtf16 ? 'UTF-16' : 'not valid UTF-8'}, and Terraform reads only UTF-8.`;
  return refusal('file-encoding', message, at, 'Save it as UTF-8.');
}
