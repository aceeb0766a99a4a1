// What the benchmarks and the stress scripts share: the built command line, the sandbox and a scratch folder.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/** Waits for a run. Its peak memory is as the kernel counted it. */
export async function measured(run) {
  let megabytes = 0;
  const sample = setInterval(() => {
    const status = readFileSync(`/proc/${run.pid}/status`, 'utf8');
    megabytes = Number(/VmHWM:\s+(\d+)/.exec(status)?.[1] ?? 0) / 1000 || megabytes;
  }, 50);
  run.once('exit', () => clearInterval(sample));
  const result = await run;
  return { result, seconds: result.durationMs / 1000, megabytes };
}

export const TARGET_MARK = 'target: ';

/** Prints a row of the table that bench/all.mjs gathers. */
export function printTarget(what, value, most, unit = '') {
  const [shown, wanted] = [value, most].map((figure) => figure.toFixed(unit ? 0 : 2));
  const missed = Number(shown) > most ? ', missed' : '';
  console.log(`${TARGET_MARK}| ${what} | ${shown}${unit} | ${wanted}${unit}${missed} |`);
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}
