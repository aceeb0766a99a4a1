// Runs the benchmarks that have a target against a peer, and ends with their table.
//
//   node bench/all.mjs
import { join } from 'node:path';
import { execaNode } from 'execa';
import { ROOT, TARGET_MARK } from '../scripts/measuring.mjs';

const rows = [];
for (const name of ['run', 'lint', 'checks']) {
  for await (const line of execaNode(join(ROOT, `bench/${name}.mjs`), { stderr: 'inherit' })) {
    if (line.startsWith(TARGET_MARK)) rows.push(line.slice(TARGET_MARK.length));
    else console.log(line);
  }
}
console.log(['', '| in one run, against the peer | measured | target |', '| --- | --- | --- |', ...rows].join('\n'));
