// Compares the CPU seconds of a run on a real LXD VM with those of the by-hand recipe. Each has an emulated host of
// its own, since LXD there has stopped offering VMs after its first.
//
//   node bench/vm.mjs
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { ROOT } from '../scripts/measuring.mjs';
import { assertOneBoot, lxc, runOnVm } from '../test/vm-host/on-vm.mjs';

const TICKS_A_SECOND = 100;
const GUEST = 'emulated:by-hand';

/** Of every process that has run in this PID namespace: the emulator, the clients and bootcheck. */
function cpuSeconds() {
  const ticks = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').slice(11, 15));
  return ticks.reduce((sum, count) => sum + Number(count), 0) / TICKS_A_SECOND;
}

/** In the emulated host's namespaces. */
async function measure(work) {
  // The first guest of an image may have to unpack it.
  await lxc('init', '--vm', 'emulated:debian-13', GUEST);
  await lxc('delete', GUEST);
  const before = cpuSeconds();
  await work();
  return Math.round(cpuSeconds() - before);
}

async function inOwnHost(side) {
  const run = [join(ROOT, 'test/vm-host/run.sh'), join(ROOT, 'bench/vm.mjs'), side];
  const { stdout } = await execa('sh', run, { stderr: 'inherit' });
  return Number(stdout.split('\n').at(-1));
}

async function byHand() {
  const userData = readFileSync(join(ROOT, 'test/vm-host/cases/passing.yaml'), 'utf8');
  const inGuest = (...argv) => lxc('exec', GUEST, '--', ...argv);
  // The agent is late, and drops a call while the guest is starved.
  const patiently = (work) => pRetry(work, { retries: 300, factor: 1, minTimeout: 10_000 });
  await lxc('launch', '--vm', 'emulated:debian-13', GUEST, `--config=user.user-data=${userData}`);
  await patiently(() => inGuest('sh', '-c', 'cloud-init status --wait --long; test -e /run/cloud-init/result.json'));
  await patiently(() => inGuest('grep', 'started', '/srv/site/state'));
  await patiently(() => inGuest('busybox', 'wget', '-qO-', 'localhost:8080/health'));
  await patiently(() => inGuest('systemctl', 'is-active', 'site'));
  await lxc('file', 'pull', `${GUEST}/var/log/cloud-init-output.log`, 'by-hand.log');
  await lxc('delete', '--force', GUEST);
}

async function withBootcheck() {
  const { result } = await runOnVm('unsettled.scenario.yaml');
  assert.equal(result.outcome, 'passed');
  assertOneBoot(result);
}

const SIDES = { withBootcheck, byHand };
const [, , side] = process.argv;
if (side) console.log(await measure(SIDES[side]));
else {
  const [ours, theirs] = await Promise.all(Object.keys(SIDES).map(inOwnHost));
  console.log(`${ours} CPU s against ${theirs} by hand, ratio ${(ours / theirs).toFixed(2)} (target 1.15)`);
}
