// Bundles every program in harness/. One file loads several times faster than a tree of modules.
import { readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const PROGRAM_SUFFIX = '.main.ts';
const LIBRARIES = { 'index.ts': 'index', 'vitest/index.ts': 'vitest' };

const entryPoints = readdirSync('harness', { recursive: true })
  .filter((file) => file.endsWith(PROGRAM_SUFFIX) || file in LIBRARIES)
  .map((file) => ({ in: join('harness', file), out: LIBRARIES[file] ?? basename(file, PROGRAM_SUFFIX) }));

rmSync('dist/chunks', { recursive: true, force: true });
await build({
  entryPoints,
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.5',
  external: ['vitest'],
  logLevel: 'warning',
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
  },
});
