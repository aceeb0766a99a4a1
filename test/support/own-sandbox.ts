import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { type SandboxBackend, sandboxDown, sandboxUp } from '../../harness/sandbox/index.js';
import { folderWith } from './files.js';
import { runningSandbox, sandboxClient } from './sandbox.js';

/** The folder of a sandbox for one test file alone, whose daemon it may reconfigure or kill. */
export function ownSandbox(backend: SandboxBackend) {
  const parent = folderWith();
  const dir = join(parent, 'sandbox');
  beforeAll(async () => {
    chmodSync(parent, 0o755);
    // Importing the shared sandbox's image is quicker than a build.
    await sandboxClient(['image', 'export', (await runningSandbox()).image, parent]);
    const image = join(
      parent,
      readdirSync(parent).find((name) => name.endsWith('.squashfs')),
    );
    await sandboxUp(dir, { backend, image });
  });
  afterAll(() => sandboxDown(dir, { purge: true }));
  return dir;
}
