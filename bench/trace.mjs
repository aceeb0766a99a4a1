// What tracing adds to a boot, from alternating runs with and without it: node bench/trace.mjs [rounds]
import { bootcheck, median, scratch } from '../scripts/measuring.mjs';

const ROUNDS = Number(process.argv[2] ?? 9);
const commands = (count) => JSON.stringify(Array.from({ length: count }, (_, n) => `echo ${n} > /run/step-${n}`));

const inStages = ({ timeline }, test) => timeline.filter(test).reduce((sum, { seconds }) => sum + seconds, 0);
const MEASURES = {
  'modules that run scripts': (result) =>
    inStages(result, ({ kind, name }) => kind === 'module' && /^(bootcmd|scripts_user)$/.test(name)),
  "cloud-init's stages": (result) => inStages(result, ({ kind }) => kind === 'stage'),
  'launch and boot': ({ seconds }) => seconds.launch + seconds.boot,
  'whole run': ({ seconds }) => seconds.total,
};

const results = { traced: [], untraced: [] };
const cwd = scratch({ 'user-data': `#cloud-config\nbootcmd: ${commands(5)}\nruncmd: ${commands(25)}\n` });
// The first round only warms up.
for (let round = 0; round <= ROUNDS; round++) {
  for (const way of round % 2 ? ['traced', 'untraced'] : ['untraced', 'traced']) {
    const flags = way === 'traced' ? [] : ['--no-trace'];
    const { stdout } = await bootcheck(['run', 'user-data', '--json', ...flags], { cwd, reject: true });
    if (round > 0) results[way].push(JSON.parse(stdout).results[0]);
  }
}

console.log(`| 30 commands, median of ${ROUNDS} | untraced | traced | added |\n| --- | --- | --- | --- |`);
for (const [name, measure] of Object.entries(MEASURES)) {
  const [untraced, traced] = [results.untraced, results.traced].map((runs) => median(runs.map(measure)));
  console.log(
    `| ${name} | ${[untraced, traced, traced - untraced].map((seconds) => `${seconds.toFixed(2)} s`).join(' | ')} |`,
  );
}
