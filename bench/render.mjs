// Times `bootcheck render` on templates of 1 MB and 10 MB, to show that time grows linearly. Run `npm run build` first.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const BLOCK =
  '  - path: /etc/${name}/${upper(name)}.conf\n%{ for port in [80, 443] ~}\n    listen ${port + 8000}; # $${kept}\n%{ endfor ~}\n';

const dir = mkdtempSync(join(tmpdir(), 'bootcheck-bench-'));
try {
  for (const megabytes of [0, 1, 10]) {
    const file = join(dir, 'user-data.tftpl');
    writeFileSync(file, `#cloud-config\n${BLOCK.repeat((megabytes * 1e6) / BLOCK.length)}`);
    const runs = megabytes < 10 ? 3 : 1;
    const seconds = Array.from({ length: runs }, () => {
      const start = performance.now();
      execFileSync('node', ['dist/bootcheck.js', 'render', file, '--var', 'name=web'], {
        stdio: ['ignore', 'ignore', 'inherit'],
      });
      return (performance.now() - start) / 1000;
    });
    console.log(`${megabytes} MB: ${Math.min(...seconds).toFixed(2)} s (best of ${runs})`);
  }
} finally {
  rmSync(dir, { recursive: true });
}
