import { expect, test } from 'vitest';
import { exampleWith, REBOOTED, runInSandbox } from '../clouds/examples.js';
import { savedFiles } from '../clouds/results.js';

test('the Azure scale set rides out a 403, passes clean, and survives a reboot', async () => {
  const folder = exampleWith('azure-key-vault', (scenario) => ({
    cloud: { ...scenario.cloud, faults: { forbidden: 1 } },
    ...REBOOTED['azure-key-vault'](scenario),
  }));
  const { exitCode, result, cwd } = await runInSandbox([folder]);
  expect(result.findings).toEqual([]);
  expect([exitCode, result.guest?.datasource]).toEqual([0, 'azure']);
  const saved = savedFiles(cwd, result);
  // Either would make `cloud-init status` exit 2 in the guest.
  expect(saved['cloud-init.log']).not.toMatch(/\[(WARNING|ERROR)\]/);
  for (const text of Object.values(saved)) expect(text).not.toContain('PRIVATE KEY');
  expect(saved['user-data'].slice(0, 2)).toBe('\x1f\x8b');
  expect(saved['cloud-requests.log'].match(/\d+(?= GET kv-shop-dev.vault.azure.net)/g)).toEqual(['403', '200', '200']);
});

test('the EC2 script reads the identity document, and again after a reboot', async () => {
  const tokenless = { command: 'curl -sw %{http_code} http://169.254.169.254/latest/meta-data/', stdout: '401' };
  const folder = exampleWith('ec2-identity', (scenario) => ({
    ...REBOOTED['ec2-identity'](scenario),
    checks: [...scenario.checks, tokenless],
  }));
  const { exitCode, result } = await runInSandbox([folder]);
  expect(result.findings).toEqual([]);
  expect([exitCode, result.guest?.datasource]).toEqual([0, 'ec2local']);
});
