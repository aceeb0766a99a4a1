// Runs one scenario many times. Each verdict must be the same, and nothing may be left on the host.
//
//   node stress/repeat.mjs [runs] [target]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bootcheck, ROOT, sandbox, scratch } from '../scripts/measuring.mjs';

const AT_ONCE = 3;

const [runs = 50, target = 'nginx'] = process.argv.slice(2);
const [out, state, temporary] = [scratch(), scratch(), scratch()];
const { guests } = await sandbox();
const verdicts = new Map();
const made = [];

let started = 0;
async function work() {
  while (started++ < Number(runs)) {
    const env = { BOOTCHECK_STATE_DIR: state, TMPDIR: temporary };
    const { exitCode, stdout } = await bootcheck(['run', target, '--json', '--out', out], { cwd: ROOT, env });
    const [{ outcome, findings, checks, guest }] = JSON.parse(stdout).results;
    const details = [
      ...findings.map(({ rule, line }) => `${rule}:${line}`),
      checks.map((check) => check.outcome[0]).join(''),
    ];
    const verdict = `exit ${exitCode}, ${outcome}, ${details.join(' ')}`;
    verdicts.set(verdict, (verdicts.get(verdict) ?? 0) + 1);
    made.push(guest?.name);
  }
}
await Promise.all(Array.from({ length: AT_ONCE }, work));

const left = [
  ...(await guests()).filter((name) => made.includes(name)),
  ...readdirSync(join(state, 'guests')),
  ...readdirSync(temporary),
];
for (const [verdict, count] of verdicts) console.log(`${count} times: ${verdict}`);
console.log(`left on the host: ${left.join(', ') || 'nothing'}`);
process.exitCode = verdicts.size === 1 && left.length === 0 ? 0 : 1;
