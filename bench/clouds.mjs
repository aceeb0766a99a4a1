// What the Azure and EC2 stand-ins add to a whole run of one small config: node bench/clouds.mjs [rounds]
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const ROUNDS = Number(process.argv[2] ?? 5);
const CLI = fileURLToPath(new URL('../dist/bootcheck.js', import.meta.url));
const seconds = { nocloud: [], azure: [], ec2: [] };

const sandbox = JSON.parse((await execa(process.execPath, [CLI, 'sandbox', 'status', '--json'])).stdout);
if (!sandbox.running) throw new Error('the sandbox is not running: make sandbox');
const env = { ...sandbox.env, BOOTCHECK_DRIVER: sandbox.backend };

const cwd = mkdtempSync(join(tmpdir(), 'bootcheck-bench-'));
try {
  writeFileSync(join(cwd, 'user-data'), '#cloud-config\nruncmd: [touch /etc/done]\n');
  // The clouds take turns, so that a change in the machine's load hits all alike. The first round only warms up.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [cloud, times] of Object.entries(seconds)) {
      const { durationMs } = await execa(process.execPath, [CLI, 'run', 'user-data', '--cloud', cloud], { cwd, env });
      if (round > 0) times.push(durationMs / 1000);
    }
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
console.log(`| cloud | median of ${ROUNDS} | fastest | slowest | added |\n| --- | --- | --- | --- | --- |`);
for (const [cloud, times] of Object.entries(seconds)) {
  const figures = [median(times), Math.min(...times), Math.max(...times), median(times) - median(seconds.nocloud)];
  console.log(`| ${cloud} | ${figures.map((figure) => `${figure.toFixed(1)} s`).join(' | ')} |`);
}
