import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exampleWith, runInSandbox } from '../clouds/examples.js';
import { errorsOf, savedFiles } from '../clouds/results.js';
import { folderWith } from '../support/files.js';

const FETCHING_LINE = 8;

/** nginx is most of the example's time, and these runs fail before they need it. */
const WITHOUT_NGINX = { 'cloud-init.yaml': (text: string) => text.replace('packages: [nginx, jq]\n', '') };

test('a 403 that lasts fails at the fetching line, as a scenario that extends the sound one expects', async () => {
  const folder = folderWith({
    'scenario.yaml': JSON.stringify({
      extends: join(
        exampleWith('azure-key-vault', () => ({}), WITHOUT_NGINX),
        'scenario.yaml',
      ),
      cloud: { faults: { forbidden: 'always' } },
      vars: { secret_retries: 0 },
      checks: null,
      expect: { outcome: 'failed', rules: ['cloud-request-refused'] },
    }),
  });
  const { exitCode, result } = await runInSandbox([folder, '--keep', 'failed']);
  expect(errorsOf({ ...result, findings: result.expected })).toEqual([
    `cloud-request-refused bootstrap.sh.tftpl:${FETCHING_LINE}`,
    `command-failed bootstrap.sh.tftpl:${FETCHING_LINE}`,
  ]);
  expect([exitCode, result.findings, result.guest?.kept]).toEqual([0, [], undefined]);
});

test('a fetch under set -x is a leak, and the value is in no report or log', async () => {
  const value = 'kept-in-the-Env-4711';
  const folder = exampleWith(
    'azure-key-vault',
    ({ cloud }) => ({ cloud: { ...cloud, secrets: { 'db-password': { env: 'DB_PASSWORD' } } }, checks: [] }),
    { ...WITHOUT_NGINX, 'bootstrap.sh.tftpl': (text) => text.replace('set -euo', 'set -euxo') },
  );
  const { exitCode, result, stdout, stderr, cwd } = await runInSandbox([folder], {
    env: { DB_PASSWORD: value },
  });
  expect(errorsOf(result)).toEqual([`secret-in-log bootstrap.sh.tftpl:${FETCHING_LINE}`]);
  expect(exitCode).toBe(1);
  const saved = savedFiles(cwd, result);
  expect(saved['cloud-init-output.log']).toContain('+ password=***');
  for (const text of [stdout, stderr, ...Object.values(saved)]) expect(text).not.toContain(value);
});

test("an SDK's way works with /etc/hosts rewritten, and a gap is not the config's fault", async () => {
  const sdk = readFileSync(join(import.meta.dirname, 'fixtures/clouds/sdk.py'), 'utf8');
  const folder = folderWith({
    'user-data': [
      '## template: jinja',
      '#cloud-config',
      'manage_etc_hosts: true',
      `write_files: [{path: /opt/sdk.py, content: ${JSON.stringify(sdk)}}]`,
      'runcmd:',
      '  - python3 /opt/sdk.py > /opt/length',
      '  - echo {{ ds.meta_data.imds.network.interface[0].ipv4.ipAddress[0].privateIpAddress }} > /opt/address',
      "  - curl -fsS -H Metadata:true 'http://169.254.169.254/metadata/attested/document?api-version=2021-02-01'",
    ].join('\n'),
    'scenario.yaml': JSON.stringify({
      user_data: 'user-data',
      cloud: { name: 'azure', secrets: { 'api-key': '12-characters' } },
      checks: [
        { file: '/opt/length', content: '13' },
        { command: 'test $(hostname -I) = $(cat /opt/address)', exit: 0 },
      ],
    }),
  });
  const { exitCode, result } = await runInSandbox([folder]);
  expect(errorsOf(result)).toEqual(['cloud-stand-in-gap user-data:8', 'command-failed user-data:8']);
  expect(result.checks.filter(({ derived }) => !derived).map(({ outcome }) => outcome)).toEqual(['passed', 'passed']);
  expect([exitCode, result.outcome]).toEqual([3, 'errored']);
});

test('a refusal that a script hides is named at its command, and its probes are left alone', async () => {
  const folder = folderWith({
    'user-data': [
      '#!/bin/bash',
      'imds=http://169.254.169.254/latest',
      'if [ -z "$(curl -s $imds/meta-data/)" ]; then',
      '  token=$(curl -s -X PUT -H "X-aws-ec2-metadata-token-ttl-seconds: 60" $imds/api/token)',
      'fi',
      'get() { curl -fs -H "X-aws-ec2-metadata-token: $token" "$imds/meta-data/$1"; }',
      'get public-ipv4 || get local-ipv4',
      'key=ami-id',
      'echo "AMI=$(curl -s $imds/meta-data/$key)" > /etc/image',
      'get ami-id',
    ].join('\n'),
  });
  const { exitCode, result } = await runInSandbox([join(folder, 'user-data'), '--cloud', 'ec2']);
  expect(result.findings).toMatchObject([{ rule: 'cloud-request-refused', severity: 'error', line: 9 }]);
  expect(exitCode).toBe(1);
});

test("a blob is served to an extension's URL, and one that nothing supplies is named", async () => {
  const blobs = 'https://st.blob.core.windows.net/scripts';
  const folder = folderWith({
    'main.tf': `resource "azurerm_linux_virtual_machine" "web" {
      custom_data = base64encode("#!/bin/sh\\ntrue")
    }
    resource "azurerm_virtual_machine_extension" "setup" {
      virtual_machine_id = azurerm_linux_virtual_machine.web.id
      publisher = "Microsoft.Azure.Extensions"
      type = "CustomScript"
      type_handler_version = "2.1"
      settings = jsonencode({
        fileUris = ["${blobs}/setup.sh?sv=2022-11-02&sig=abcd"]
        commandToExecute = "sh setup.sh && curl -fsSO ${blobs}/other.tgz"
      })
    }`,
    'setup.sh': 'touch /opt/set-up\n',
    'scenario.yaml': JSON.stringify({
      terraform: {},
      cloud: { name: 'azure', blobs: { 'scripts/setup.sh': 'setup.sh' } },
    }),
  });
  const { exitCode, result } = await runInSandbox([folder]);
  expect(result.findings[0]).toMatchObject({ line: 11, fix: expect.stringContaining('scripts/other.tgz: fixtures/') });
  expect(exitCode).toBe(3);
});
