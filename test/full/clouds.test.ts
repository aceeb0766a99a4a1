import { describe, expect, test } from 'vitest';
import { exampleWith, REBOOTED, runInSandbox } from '../clouds/examples.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { installMultipass } from '../support/multipass/install.js';
import { runningSandbox } from '../support/sandbox.js';

describe.each([
  ['azure-key-vault', 'azure'],
  ['ec2-identity', 'ec2local'],
] as const)('%s passes, and survives a reboot', (name, datasource) => {
  test('on the Multipass stand-in', async () => {
    const { env } = await installMultipass({ sandbox: await runningSandbox() });
    const folder = exampleWith(name, REBOOTED[name]);
    const { exitCode, result } = await bootcheckJson(['run', folder, '--driver', 'multipass'], { env });
    expect(result.findings).toEqual([]);
    expect([exitCode, result.guest]).toMatchObject([0, { driver: 'multipass', datasource }]);
  });

  test('on cloud-init 22.4', async () => {
    const folder = exampleWith(name, REBOOTED[name]);
    const { exitCode, result } = await runInSandbox([folder, '--image', 'debian-12']);
    expect(result.findings).toEqual([]);
    expect([exitCode, result.guest]).toMatchObject([0, { cloud_init: expect.stringMatching(/^22\.4/), datasource }]);
  });
});

test('a script without a token fails on a v2-only instance, though curl exits 0', async () => {
  const folder = folderWith({
    'user-data.sh': '#!/bin/sh\ncurl -s http://169.254.169.254/latest/meta-data/instance-id > /etc/instance-id\n',
    'scenario.yaml': 'user_data: user-data.sh\ncloud: {name: ec2, imds: v2-only}\n',
  });
  const { exitCode, result } = await runInSandbox([folder]);
  expect(result.findings).toMatchObject([{ rule: 'cloud-request-refused', line: 2 }]);
  expect(exitCode).toBe(1);
});

test('disable_ec2_metadata cuts scripts off, as it does on EC2', async () => {
  const folder = folderWith({
    'user-data': '#cloud-config\ndisable_ec2_metadata: true\n',
    'scenario.yaml': JSON.stringify({
      user_data: 'user-data',
      cloud: 'ec2',
      checks: [{ command: '! curl -s http://169.254.169.254/latest/meta-data/', exit: 0 }],
    }),
  });
  const { exitCode, result } = await runInSandbox([folder]);
  expect([exitCode, result.findings]).toEqual([0, []]);
});
