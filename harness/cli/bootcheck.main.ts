#!/usr/bin/env node
// Starts the bundle of main.ts with the code that V8 compiled last time, which saves a third of a `lint`. Node's own
// compile cache needs Node 22, and saves a tenth: it lacks the functions that were compiled on their first call.
import { accessSync, constants, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

/** From the build. The name has a hash of the content, since V8 takes any source of the same length for the same. */
declare const BUNDLE: string;

const filename = fileURLToPath(new URL(BUNDLE, import.meta.url));
const command = ['lint', 'run'].find((name) => name === process.argv[2]) ?? 'other';
// Beside the bundle, only those who could change the program can change its code. One user may not be able to read
// another's file.
const cache = `${filename}.${process.version}-${process.arch}-${process.getuid?.()}-${command}.cache`;
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) process.once('exit', saveCode);

const bundle = { exports: {} as typeof import('./main.js') };
script.runInThisContext()(bundle, createRequire(import.meta.url), import.meta.url);
await bundle.exports.main();

function saveCode(): void {
  try {
    accessSync(dirname(cache), constants.W_OK);
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
    renameSync(`${cache}.${process.pid}`, cache);
  } catch {
    // An installation that cannot be written to compiles at each start.
  }
}
