// What the benchmarks and the stress scripts share: the built command line, the sandbox and a scratch folder.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { SANDBOX_ONLY } from './sandbox-only.mjs';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

const scratchFolders = [];
process.on('exit', () => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true });
});

/** A temporary folder holding these files, removed when the script ends. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'bootcheck-scratch-'));
  scratchFolders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function bootcheck(args, options = {}) {
  const env = { BOOTCHECK_OFFLINE: '1', ...SANDBOX_ONLY, ...options.env };
  return execa(process.execPath, [join(ROOT, 'dist/bootcheck.js'), ...args], {
    stdin: 'ignore',
    reject: false,
    forceKillAfterDelay: false,
    ...options,
    env,
  });
}

/** The sandbox's status, with `client` to run a plain lxc or incus on it. */
export async function sandbox(env = {}) {
  const status = JSON.parse((await bootcheck(['sandbox', 'status', '--json'], { env })).stdout);
  if (!status.running) throw new Error('the sandbox is not running: make sandbox');
  const client = (args, options) =>
    execa(status.backend === 'lxd' ? 'lxc' : 'incus', args, { env: status.env, ...(options ?? { stdin: 'ignore' }) });
  const guests = async () => (await client(['list', '--format=csv', '--columns=n'])).stdout.split('\n').filter(Boolean);
  return { ...status, client, guests };
}

export async function secondsOf(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}
