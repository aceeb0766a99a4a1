import { open, readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, posix, resolve } from 'node:path';
import type { OverlayFile } from '../agent/overlay.js';
import { STAND_IN_HOME } from '../clouds/stand-in.js';
import { messageOf, UsageError } from '../source/errors.js';
import type { KeyPath, Origins } from '../source/location.js';

/** Limit: MiB in the files of all mocks. */
const MAX_MIB = 100;
/** Limit: files of all mocks. */
const MAX_FILES = 5000;

export interface Fixture {
  /** Where the guest has it. */
  path: string;
  isFolder: boolean;
  /** The first bytes of a file. */
  start: string;
}

/** The files on this host that the mocks serve. They are measured when planned, and read when a guest needs them. */
export class Fixtures {
  /** Each file with what changes when it does, and each folder with nothing. */
  readonly stamps = new Map<string, string>();
  readonly #files: { source: string; path: string; mode: number }[] = [];
  readonly #added = new Map<string, Fixture>();
  #bytes = 0;

  constructor(readonly origins: Origins) {}

  /** `keys` are those of its mock, below `mocks`. Only root reads it, unless it is a `program`, which goes to that path. */
  async add(written: string, keys: KeyPath, program?: string): Promise<Fixture> {
    const source = resolve(this.origins.folderOf(['mocks', ...keys]), written);
    const path = program ?? posix.join(STAND_IN_HOME, 'files', String(this.#added.size), basename(source));
    try {
      const fixture = this.#added.get(program ?? source) ?? (await this.#describe(source, path));
      this.#added.set(program ?? source, fixture);
      return fixture;
    } catch (error) {
      const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT' && !this.stamps.has(source);
      const shown = JSON.stringify(written.slice(0, 100));
      throw new UsageError(
        isAbsent ? `there is no file ${shown} for this mock` : `cannot use ${shown}: ${messageOf(error)}`,
        {
          location: this.origins.locate(['mocks', ...keys]),
          fix: isAbsent ? "a path starts at this file's folder; text goes in `body` or `stdout`" : undefined,
        },
      );
    }
  }

  async read(): Promise<OverlayFile[]> {
    const files: OverlayFile[] = [];
    for (const { source, path, mode } of this.#files) {
      const content = await readFile(source).catch((error) => {
        throw new UsageError(`cannot read a mock's file: ${messageOf(error)}`);
      });
      files.push({ path, content, mode });
    }
    return files;
  }

  async #describe(source: string, path: string): Promise<Fixture> {
    const before = this.#files.length;
    const isFolder = await this.#walk(source, path);
    if (isFolder && this.#files.length === before) throw new Error('the folder has no files');
    if (isFolder) return { path, isFolder, start: '' };
    const file = await open(source);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(200)).finally(() => file.close());
    return { path, isFolder, start: buffer.toString('latin1', 0, bytesRead) };
  }

  async #walk(source: string, path: string): Promise<boolean> {
    const stats = await stat(source);
    this.stamps.set(source, stats.isFile() ? `${stats.size} ${stats.mtimeMs} ${stats.mode}` : '');
    if (stats.isDirectory()) {
      for (const name of (await readdir(source)).sort())
        if (!(await isGenerated(join(source, name)))) await this.#walk(join(source, name), posix.join(path, name));
      return true;
    }
    if (!stats.isFile()) throw new Error(`${source} is not a regular file`);
    this.#bytes += stats.size;
    const isProgram = !path.startsWith(STAND_IN_HOME);
    this.#files.push({ source, path, mode: isProgram ? 0o755 : stats.mode & 0o100 ? 0o700 : 0o600 });
    if (this.#bytes > MAX_MIB * 2 ** 20 || this.#files.length > MAX_FILES)
      throw new Error(`the mocks together are past the limit of ${MAX_MIB} MiB or ${MAX_FILES} files`);
    return false;
  }
}

/** A mock may serve the project itself, which then holds each run's output. Such a folder has git ignore all of it. */
async function isGenerated(path: string): Promise<boolean> {
  const ignored = await readFile(join(path, '.gitignore'), 'utf8').catch(() => '');
  return basename(path) === '.terraform' || ignored.replace(/^#.*/gm, '').trim() === '*';
}
