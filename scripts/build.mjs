// Bundles every program in harness/, and writes schemas/. One file loads several times faster than a tree of modules.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { licenceNotices } from './licences.mjs';

const PROGRAM_SUFFIX = '.main.ts';
/** Node reads these from standard input, so they can import no shared chunk. */
const SELF_CONTAINED = ['sandbox-proxy'];
const LIBRARIES = { 'index.ts': 'index', 'vitest/index.ts': 'vitest' };
const FOR_NODE = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.5',
  logLevel: 'warning',
  // Less to read at each start. Names stay, for the stack in a bug report.
  minifyWhitespace: true,
  lineLimit: 500,
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
  },
};

async function bundlePrograms() {
  const entryPoints = readdirSync('harness', { recursive: true })
    .filter((file) => file.endsWith(PROGRAM_SUFFIX) || file in LIBRARIES)
    .map((file) => ({ in: join('harness', file), out: LIBRARIES[file] ?? basename(file, PROGRAM_SUFFIX) }));

  rmSync('dist/chunks', { recursive: true, force: true });
  const bundle = (splitting) =>
    build({
      ...FOR_NODE,
      entryPoints: entryPoints.filter(({ out }) => SELF_CONTAINED.includes(out) !== splitting),
      outdir: 'dist',
      chunkNames: 'chunks/[name]-[hash]',
      splitting,
      external: ['vitest'],
      metafile: true,
    });
  const bundles = await Promise.all([bundle(true), bundle(false)]);
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licenceNotices(inputs));
}

async function writeSchemas() {
  const outfile = resolve(`dist/schemas-${process.pid}.js`);
  await build({ ...FOR_NODE, entryPoints: ['scripts/schemas.ts'], outfile });
  const { default: schemas } = await import(pathToFileURL(outfile)).finally(() => rmSync(outfile));
  mkdirSync('schemas', { recursive: true });
  for (const [name, schema] of Object.entries(schemas))
    writeFileSync(join('schemas', name), `${JSON.stringify(schema, null, 2)}\n`);
}

await Promise.all([bundlePrograms(), writeSchemas()]);
