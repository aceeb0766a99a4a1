// Times `bootcheck render` on templates of 1 MB and 10 MB, to show that time grows linearly. Run `npm run build` first.
import { bootcheck, median, scratch, secondsOf } from '../scripts/measuring.mjs';

const BLOCK =
  '  - path: /etc/${name}/${upper(name)}.conf\n%{ for port in [80, 443] ~}\n    listen ${port + 8000}; # $${kept}\n%{ endfor ~}\n';

for (const [megabytes, runs] of [
  [0, 3],
  [1, 3],
  [10, 1],
]) {
  const cwd = scratch({ 'user-data.tftpl': `#cloud-config\n${BLOCK.repeat((megabytes * 1e6) / BLOCK.length)}` });
  const render = () =>
    bootcheck(['render', 'user-data.tftpl', '--var', 'name=web'], { cwd, stdout: 'ignore', reject: true });
  const seconds = [];
  while (seconds.length < runs) seconds.push(await secondsOf(render));
  console.log(`${megabytes} MB: ${median(seconds).toFixed(2)} s (median of ${runs})`);
}
