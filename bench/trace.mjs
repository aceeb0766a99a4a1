// What tracing adds to a boot, from alternating runs with and without it: node bench/trace.mjs [rounds]
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const ROUNDS = Number(process.argv[2] ?? 9);
const CLI = fileURLToPath(new URL('../dist/bootcheck.js', import.meta.url));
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
const cwd = mkdtempSync(join(tmpdir(), 'bootcheck-bench-'));
try {
  writeFileSync(join(cwd, 'user-data'), `#cloud-config\nbootcmd: ${commands(5)}\nruncmd: ${commands(25)}\n`);
  // The first round only warms up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const way of round % 2 ? ['traced', 'untraced'] : ['untraced', 'traced']) {
      const flags = way === 'traced' ? [] : ['--no-trace'];
      const { stdout } = await execa(process.execPath, [CLI, 'run', 'user-data', '--json', ...flags], { cwd });
      if (round > 0) results[way].push(JSON.parse(stdout).results[0]);
    }
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
console.log(`| 30 commands, median of ${ROUNDS} | untraced | traced | added |\n| --- | --- | --- | --- |`);
for (const [name, measure] of Object.entries(MEASURES)) {
  const [untraced, traced] = [results.untraced, results.traced].map((runs) => median(runs.map(measure)));
  console.log(
    `| ${name} | ${[untraced, traced, traced - untraced].map((seconds) => `${seconds.toFixed(2)} s`).join(' | ')} |`,
  );
}
