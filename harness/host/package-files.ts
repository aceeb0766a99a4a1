import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// Resolving our own name finds the root from the sources and from the bundle alike.
const root = dirname(createRequire(import.meta.url).resolve('bootcheck/package.json'));

export function packageFile(...segments: string[]): string {
  return join(root, ...segments);
}

/** The built form of `<name>.main.ts`, to start as a process of its own. */
export function programFile(name: string): string {
  return packageFile('dist', `${name}.js`);
}
