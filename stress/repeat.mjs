// Runs each case many times, with more guests at once than there are cores. Every verdict must be the right one, and
// nothing may be left on the host.
//
//   node stress/repeat.mjs [runs] [case ...]
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { bootcheck, ROOT, sandbox, scratch } from '../scripts/measuring.mjs';

const RIGHT = {
  passing: 'exit 0',
  'hidden-failure': 'exit 1, command-failed user-data.yaml:3',
  'late-death': 'exit 1, unit-failed user-data.yaml:3',
  race: 'exit 1, step-races main.tf:13',
};

const [runs = 100, ...asked] = process.argv.slice(2);
const cases = asked.length > 0 ? asked : Object.keys(RIGHT);
const [out, state, temporary] = [scratch(), scratch(), scratch()];
const { guests } = await sandbox();
const counts = new Map();
const made = [];

async function runOnce(name) {
  const options = { cwd: join(ROOT, 'stress/cases', name), env: { BOOTCHECK_STATE_DIR: state, TMPDIR: temporary } };
  const { exitCode, stdout } = await bootcheck(['run', '.', '--json', '--out', out], options);
  const [{ findings, guest }] = JSON.parse(stdout).results;
  const found = findings.map(({ rule, file = '', line }) => `${rule} ${basename(file)}:${line}`);
  const verdict = [`exit ${exitCode}`, ...found].join(', ');
  const said = `${name}: ${verdict}${verdict === RIGHT[name] ? '' : ' (WRONG)'}`;
  counts.set(said, (counts.get(said) ?? 0) + 1);
  made.push(guest?.name);
  return verdict === RIGHT[name];
}

const order = Array.from({ length: Number(runs) }, () => cases).flat();
const areRight = await pLimit(2 * availableParallelism()).map(order, runOnce);

const left = [
  ...(await guests()).filter((name) => made.includes(name)),
  ...readdirSync(join(state, 'guests')),
  ...readdirSync(temporary),
];
for (const [said, count] of [...counts].sort()) console.log(`${count} of ${runs}, ${said}`);
console.log(`left on the host: ${left.join(', ') || 'nothing'}`);
process.exitCode = areRight.every(Boolean) && left.length === 0 ? 0 : 1;
