/** Something that a machine has or lacks. */
export interface Thing {
  kind: 'program' | 'package' | 'unit' | 'user' | 'group' | 'path';
  name: string;
}

export interface Contents {
  /** The packages that are installed, each with the programs, units and paths that it brings. */
  installed: ReadonlyMap<string, readonly string[]>;
  /** Matches others of its archive, also as `name=version`. */
  archive?: RegExp;
  /** Matches well-known packages that its archive does not have. */
  notInArchive?: RegExp;
  /** Modules that its cloud-init runs, and that of another distribution may leave out. */
  modules: readonly string[];
  /** A file that tells the image itself from other builds of the same release. */
  mark?: string;
}

/** Reads `package: program unit.service /path` entries, with `;` between them. A bare name is a package and its program. */
export function readInstalled(table: string): Contents['installed'] {
  const entries = table.split(';').flatMap((entry): [string, string[]][] => {
    const [names = [], brought] = entry.split(':').map((words) => words.match(/\S+/g) ?? []);
    return names.map((name) => [name, brought ?? [name]]);
  });
  return new Map(entries);
}

/** One pattern for whole names, from patterns with white space between them. */
export function anyOf(patterns: string): RegExp {
  return new RegExp(`^(?:${patterns.trim().split(/\s+/).join('|')})$`);
}

/** The installed package that brings this program, unit or path. */
export function packageWith({ installed }: Contents, name: string): string | undefined {
  return [...installed].find(([, brought]) => brought.includes(name))?.[0];
}
