// The CPU seconds of a whole run on QEMU, booted cold and restored, in alternation. Linux only.
//
//   node bench/qemu.mjs [rounds]
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bootcheck, median, scratch } from '../scripts/measuring.mjs';
import { processesIn } from '../scripts/processes.mjs';

const TICKS_A_SECOND = 100;
const rounds = Number(process.argv[2] ?? 3);
const env = { BOOTCHECK_STATE_DIR: scratch(), BOOTCHECK_CACHE_DIR: scratch(), BOOTCHECK_QEMU_ACCEL: '' };
const cwd = scratch({ 'user-data.yaml': '#cloud-config\nruncmd: [echo done > /etc/motd]\n' });

/** Adds the run, its keeper and its QEMU, and nothing else that this host does meanwhile. */
function sample(ticks, runPid) {
  for (const pid of [runPid, ...processesIn(join(env.BOOTCHECK_STATE_DIR, 'vms'))]) {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /s, '').split(' ');
      ticks.set(pid, Number(fields[11]) + Number(fields[12]));
    } catch {
      // It has just ended.
    }
  }
}

async function cpuSeconds() {
  const run = bootcheck(['run', 'user-data.yaml', '--driver', 'qemu'], { cwd, env });
  const ticks = new Map();
  for (; run.exitCode === null; await sleep(250)) sample(ticks, run.pid);
  if ((await run).exitCode !== 0) throw new Error((await run).stdout + (await run).stderr);
  return [...ticks.values()].reduce((sum, one) => sum + one) / TICKS_A_SECOND;
}

console.log(`the first run of an image: ${await cpuSeconds()} CPU s`);
const [cold, restored] = [[], []];
for (let round = 0; round < rounds; round += 1) {
  restored.push(await cpuSeconds());
  rmSync(join(env.BOOTCHECK_CACHE_DIR, 'qemu/saved'), { recursive: true });
  cold.push(await cpuSeconds());
}
console.log(`cold: ${cold.join(', ')} CPU s; restored: ${restored.join(', ')} CPU s`);
console.log(`restored over cold: ${(median(restored) / median(cold)).toFixed(2)}; the target is 0.6`);
