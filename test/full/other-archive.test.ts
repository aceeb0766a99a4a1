import { expect, test } from 'vitest';
import { brief, labelsIn } from '../support/boot/judging.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';

test('where Debian stands in, only a package that Ubuntu may have is not blamed on the config', async () => {
  const config = `#cloud-config
packages:
  - neofetch # machine guest-lacks
  - gcc-11 # machine guest-lacks
  - htpo # error package-not-found
  - python-yaml # error package-not-found
  - docker-ce # error package-not-found
  - no-such-package # error package-not-found
  - Tree # error package-not-found
runcmd:
  - neofetch # machine command-failed
  - systemclt daemon-reload # error command-failed
`;
  const { exitCode, result } = await bootcheckJson(['run', 'a.yaml'], { cwd: folderWith({ 'a.yaml': config }) });
  expect([exitCode, brief(result.findings).sort()]).toEqual([1, labelsIn(config).sort()]);
});
