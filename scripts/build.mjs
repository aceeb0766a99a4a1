// Bundles every program in harness/, and writes schemas/. One file loads several times faster than a tree of modules.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { licenceNotices } from './licences.mjs';

const PROGRAM_SUFFIX = '.main.ts';
/** These import no shared chunk: Node reads the first from standard input, and the second should start at once. */
const SELF_CONTAINED = ['sandbox-proxy', 'bootcheck'];
const LIBRARIES = { 'index.ts': 'index', 'vitest/index.ts': 'vitest' };
/** Large, and seldom needed. Each has a file of its own, which the command line reads only then. */
const RARE_LIBRARIES = ['undici', 'xmlbuilder2', '@secretlint/secretlint-rule-preset-recommend'];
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

const rareFile = (library) => `chunks/${basename(library)}`;

const leaveOut = {
  name: 'leave-out',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(${RARE_LIBRARIES.join('|')})$`) }, ({ path }) => ({
      path: `./${rareFile(path)}.cjs`,
      external: true,
    }));
    // zod's messages in some fifty other languages.
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: '' }));
  },
};

function bundleRareLibraries() {
  return build({
    ...FOR_NODE,
    format: 'cjs',
    entryPoints: RARE_LIBRARIES.map((library) => ({ in: library, out: rareFile(library) })),
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    banner: {},
    metafile: true,
  });
}

/** One function in one file, which is what V8 can cache. harness/cli/bootcheck.main.ts calls it. */
async function bundleCommandLine() {
  const { metafile } = await build({
    ...FOR_NODE,
    format: 'cjs',
    entryPoints: ['harness/cli/main.ts'],
    outdir: 'dist',
    entryNames: 'chunks/[name]-[hash]',
    banner: { js: '(function(module,require,importMetaUrl){' },
    footer: { js: '})' },
    define: { 'import.meta.url': 'importMetaUrl' },
    supported: { 'dynamic-import': false },
    plugins: [leaveOut],
    metafile: true,
  });
  // esbuild leaves other characters than ASCII in regular expressions, and one is enough to double the text in memory.
  const [file] = Object.keys(metafile.outputs);
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(file, readFileSync(file, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
  return { file, metafile };
}

async function bundlePrograms() {
  const entryPoints = readdirSync('harness', { recursive: true })
    .filter((file) => file.endsWith(PROGRAM_SUFFIX) || file in LIBRARIES)
    .map((file) => ({ in: join('harness', file), out: LIBRARIES[file] ?? basename(file, PROGRAM_SUFFIX) }));

  rmSync('dist/chunks', { recursive: true, force: true });
  const commandLine = await bundleCommandLine();
  const bundle = (splitting) =>
    build({
      ...FOR_NODE,
      entryPoints: entryPoints.filter(({ out }) => SELF_CONTAINED.includes(out) !== splitting),
      outdir: 'dist',
      chunkNames: 'chunks/[name]-[hash]',
      splitting,
      external: ['vitest'],
      define: { BUNDLE: JSON.stringify(`chunks/${basename(commandLine.file)}`) },
      metafile: true,
    });
  const bundles = [commandLine, ...(await Promise.all([bundleRareLibraries(), bundle(true), bundle(false)]))];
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
