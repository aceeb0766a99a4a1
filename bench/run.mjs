// Times bootcheck against the by-hand recipe, in alternation, on the same sandbox, image and config.
//
//   node bench/run.mjs [rounds] [single|watch|many ...]
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { bootcheck, measured, median, printTarget, ROOT, sandbox, scratch, secondsOf } from '../scripts/measuring.mjs';

const MANY = 8;
// A person takes at least this long between two saves.
const THINKING_MS = 4000;

const [rounds = 5, ...asked] = process.argv.slice(2);
const { client, image } = await sandbox();
const [TEMPLATE, SCENARIO] = ['cloud-init.yaml.tftpl', 'scenario.yaml'];
const original = (name) => readFileSync(join(ROOT, 'scenarios/nginx', name), 'utf8');
const cwd = scratch({ [TEMPLATE]: original(TEMPLATE), [SCENARIO]: original(SCENARIO) });
const userData = (await bootcheck(['render', '.'], { cwd, stripFinalNewline: false })).stdout;

/** The seconds that this host's cores have worked, together. */
function busySeconds() {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0) / 1000;
}

async function byHand() {
  const name = `by-hand-${randomUUID()}`;
  const inGuest = (...argv) => client(['exec', name, '--', ...argv]);
  const phases = {
    launch: await secondsOf(() => client(['launch', image, name, `--config=user.user-data=${userData}`])),
  };
  try {
    phases.boot = await secondsOf(() => inGuest('cloud-init', 'status', '--wait', '--long'));
    phases.checks = await secondsOf(async () => {
      await inGuest('grep', 'IaC-Lab', '/var/www/html/index.html');
      await inGuest('curl', '-fsS', 'localhost/health');
      await inGuest('systemctl', 'is-active', 'nginx');
    });
    phases.collect = await secondsOf(() =>
      client(['file', 'pull', `${name}/var/log/cloud-init-output.log`, join(scratch(), 'log')]),
    );
  } finally {
    phases.purge = await secondsOf(() => client(['delete', '--force', name]));
  }
  return { ...phases, total: Object.values(phases).reduce((sum, seconds) => sum + seconds) };
}

function passed(json) {
  const { results } = JSON.parse(json);
  if (results.some(({ outcome }) => outcome !== 'passed')) throw new Error(`the scenario did not pass:\n${json}`);
  return results[0].seconds;
}

async function once() {
  const run = bootcheck(['run', '--json'], { cwd });
  const total = await secondsOf(() => run);
  return { ...passed((await run).stdout), total };
}

async function withCpu(measure) {
  const before = busySeconds();
  return { ...(await measure()), cpu: busySeconds() - before };
}

async function alternate(ours) {
  const samples = { hand: [], ours: [] };
  for (let round = 0; round < Number(rounds); round += 1) {
    samples.hand.push(await withCpu(byHand));
    samples.ours.push(await withCpu(() => ours(round)));
  }
  return samples;
}

function report(title, { hand, ours }, target, guests = 1) {
  const phases = (samples) =>
    Object.keys(samples[0])
      .map((phase) => `${phase} ${median(samples.map((sample) => sample[phase])).toFixed(2)}`)
      .join(', ');
  const [theirs, mine] = [hand, ours].map((samples) => median(samples.map(({ total }) => total)));
  printTarget(title, mine / theirs / guests, target);
  console.log(`${title}: ${mine.toFixed(2)} s against ${(theirs * guests).toFixed(2)} s`);
  console.log(`  by hand:   ${phases(hand)}\n  bootcheck: ${phases(ours)}`);
}

async function single() {
  report('`run nginx`, whole process, over by hand', await alternate(once), 1);
}

async function watch() {
  const run = bootcheck(['run', '--watch', '--json'], { cwd, buffer: false, stderr: 'ignore' });
  const lines = createInterface({ input: run.stdout })[Symbol.asyncIterator]();
  const nextVerdict = async () => {
    let json = '';
    while (!json.endsWith('\n}')) {
      const { value, done } = await lines.next();
      if (done) throw new Error('the watch has ended');
      json += `\n${value}`;
    }
    return passed(json);
  };
  const save = async (file, added) => {
    const started = performance.now();
    writeFileSync(join(cwd, file), original(file) + added);
    const phases = await nextVerdict();
    const total = (performance.now() - started) / 1000;
    await sleep(THINKING_MS);
    return { ...phases, total };
  };
  try {
    await nextVerdict();
    await sleep(THINKING_MS);
    const rechecks = [];
    const samples = await alternate(async (round) => {
      rechecks.push((await save(SCENARIO, `  - {command: echo ${round}, stdout: ${round}}\n`)).total);
      return save(TEMPLATE, `# edit ${round}\n`);
    });
    report('`--watch`, from save to verdict, over by hand', samples, 0.62);
    console.log(`run --watch, checks saved: ${median(rechecks).toFixed(2)} s (target 1 s)`);
  } finally {
    run.kill('SIGINT');
    await run;
    for (const file of [TEMPLATE, SCENARIO]) writeFileSync(join(cwd, file), original(file));
  }
}

async function runMany(...flags) {
  const run = bootcheck(['run', ...Array(MANY).fill('.'), '--json', ...flags], { cwd });
  const { result, seconds, megabytes } = await measured(run);
  passed(result.stdout);
  return { total: seconds, megabytes };
}

async function many() {
  report(`${MANY} scenarios over by hand, one after another`, await alternate(() => runMany()), 0.6, MANY);
  const limit = pLimit(2 * availableParallelism());
  const floor = await secondsOf(() => Promise.all(Array.from({ length: MANY }, () => limit(byHand))));
  console.log(`  the floor, by hand and ${limit.concurrency} at once: ${floor.toFixed(2)} s`);
  const { megabytes } = await runMany('--jobs', `${MANY}`);
  printTarget(`the harness's peak memory with ${MANY} guests`, megabytes, 200, ' MB');
}

// The first launch of an image unpacks it.
await once();
for (const [name, measure] of Object.entries({ single, watch, many })) {
  if (asked.length === 0 || asked.includes(name)) await measure();
}
