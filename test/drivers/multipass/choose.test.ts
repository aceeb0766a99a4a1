import { expect, test, vi } from 'vitest';
import { chooseBackend } from '../../../harness/drivers/choose.js';
import { folderWith } from '../../support/files.js';
import { installMultipass } from '../../support/multipass/install.js';

// A host such as macOS or Fedora.
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, existsSync: (path: string) => path !== '/etc/os-release' && fs.existsSync(path) };
});

test('tells a host that cannot have a sandbox how to mend its Multipass', async () => {
  const { env } = await installMultipass({ daemon: 'down' });
  await expect(chooseBackend({ sandboxDir: folderWith(), env: { ...process.env, ...env } })).rejects.toMatchObject({
    message: 'multipass cannot be used: list failed: cannot connect to the multipass socket',
    fix: expect.stringContaining('multipass'),
  });
});
