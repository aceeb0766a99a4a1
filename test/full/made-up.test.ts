import { expect, test } from 'vitest';
import { brief } from '../support/boot/judging.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';

const folder = (...lines: string[]) =>
  folderWith({
    'main.tf': `variable "admin" {}
variable "api_host" {}
resource "tls_private_key" "k" {}
resource "hcloud_server" "web" {
  count     = 3
  user_data = templatefile("a.tftpl", { admin = var.admin, host = var.api_host, key = tls_private_key.k.public_key_openssh })
}
`,
    'a.tftpl': [
      '#cloud-config',
      'users:',
      '  - {name: "${admin}", shell: /bin/sh, ssh_authorized_keys: ["${key}"]}',
      'runcmd:',
      '  - HOST=${host}',
      ...lines,
      '',
    ].join('\n'),
  });

test.concurrent.each([
  ['  - echo $HOST', 0, []],
  ['  - curl -fsS http://$HOST/', 3, ['machine no-route:6']],
  ['  - cp /missing /srv', 1, ['error command-failed:6']],
])('a folder boots once, with made-up values: %s', async (line, exit, errors) => {
  const { exitCode, results } = await bootcheckJson(['run', '.'], { cwd: folder(line) });
  const [{ findings, assumed }] = results;
  expect([exitCode, results.length, assumed.length]).toEqual([exit, 1, 3]);
  expect(brief(findings.filter(({ severity }) => severity === 'error'))).toEqual(errors);
});

test('a true failure counts, though a made-up value is in the same line of Terraform', async () => {
  const main =
    'variable "a" {}\nresource "hcloud_server" "a" { user_data = "#!/bin/sh\\necho ${var.a}\\ncp /missing /srv\\n" }\n';
  const { exitCode, result } = await bootcheckJson(['run', '.'], { cwd: folderWith({ 'main.tf': main }) });
  expect([exitCode, ...brief(result.findings)]).toEqual([1, 'error command-failed:2']);
});

test.concurrent.each([
  ['tool run', 3, 'machine command-failed:3'],
  ['systemclt daemon-reload', 1, 'error command-failed:3'],
  ['chmod 999 /srv', 1, 'error command-failed:3'],
])('below a made-up value that fills a line: %s', async (line, exit, error) => {
  const cwd = folderWith({ 'a.tftpl': `#!/bin/sh\n\${extra}\n${line}\n` });
  const { exitCode, result } = await bootcheckJson(['run', 'a.tftpl'], { cwd });
  expect([exitCode, ...brief(result.findings)]).toEqual([exit, error]);
});
