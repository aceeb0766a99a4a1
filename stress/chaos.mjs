// Ends runs with SIGINT, SIGTERM or SIGKILL at seeded random moments, and counts the guests that they leak.
//
//   node stress/chaos.mjs [runs] [seed] [flags for bootcheck run]
import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bootcheck, scratch, secondsOf } from '../scripts/measuring.mjs';
import { onDaemon, onQemu } from './backends.mjs';

const REAPER_SECONDS = 15;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGKILL'];

const [runs = 50, seed = 1, ...flags] = process.argv.slice(2);
const random = (...key) =>
  createHash('sha256')
    .update([seed, ...key].join())
    .digest()
    .readUInt32BE() /
  2 ** 32;

const name = `chaos${process.pid}`;
const cwd = scratch({ [`${name}.yaml`]: '#cloud-config\nruncmd: [touch /srv/ready]\n' });
const env = { BOOTCHECK_STATE_DIR: join(cwd, 'state') };
const start = () => bootcheck(['run', `${name}.yaml`, ...flags], { cwd, env });
const { leaked, remove, bystander } = await (flags.includes('qemu') ? onQemu : onDaemon)(name, env);

async function endOneRun(index, span) {
  const signal = SIGNALS[Math.floor(random(index, 'signal') * SIGNALS.length)];
  const moment = random(index, 'moment') * span;
  const run = start();
  await sleep(moment * 1000);
  run.kill(signal);
  const { exitCode, signal: endedBy } = await run;
  // The run was quicker than the one that was timed, so it has not been ended at all.
  if (exitCode === 0) return endOneRun(index, span * 0.8);
  const endedAt = performance.now();
  const waited = () => (performance.now() - endedAt) / 1000;
  // A signal that cannot be caught, or that comes before the handlers are there, is left to the reaper.
  const isSettled = async () => (await leaked()).length === 0 && (!endedBy || recordCount() === 0);
  while (endedBy && !(await isSettled()) && waited() < REAPER_SECONDS) await sleep(200);

  const left = await leaked();
  const isExitRight = Boolean(endedBy) || exitCode === 128 + constants.signals[signal];
  const ending = endedBy ? `reaped in ${waited().toFixed(1)}s` : `exit ${exitCode}`;
  console.log(
    `${index + 1}: ${signal} at ${moment.toFixed(2)}s, ${ending}${left.length > 0 ? `, LEAKED ${left}` : ''}`,
  );
  for (const guest of left) await remove(guest).catch(() => {});
  return { leaks: left.length, isExitRight };
}

function recordCount() {
  return readdirSync(join(env.BOOTCHECK_STATE_DIR, 'guests')).filter((file) => file.endsWith('.json')).length;
}

await bystander.start();
try {
  const pid = await bystander.pid();
  await start();
  const span = await secondsOf(start);
  const endings = [];
  for (let index = 0; index < Number(runs); index += 1) endings.push(await endOneRun(index, span));

  const leaks = endings.reduce((sum, ending) => sum + ending.leaks, (await leaked()).length);
  const wrongExits = endings.filter((ending) => !ending.isExitRight).length;
  await bootcheck(['clean'], { env });
  const isUntouched = pid !== undefined && (await bystander.pid()) === pid;
  console.log(
    `${runs} runs, seed ${seed}: ${leaks} guests leaked, ${wrongExits} wrong exit codes, bystander ${isUntouched ? 'untouched' : 'DISTURBED'}`,
  );
  process.exitCode = leaks + wrongExits === 0 && isUntouched ? 0 : 1;
} finally {
  await bystander.remove();
}
