import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { bootcheck } from '../support/cli.js';
import { folderWith } from '../support/files.js';

const MAIN = `variable "vms" {
  type = map(object({ name = string, http_port = number, size = optional(string, "small") }))
}
resource "random_password" "db" {}
resource "aws_db_instance" "db" {}
resource "aws_network_interface" "a" {}
resource "aws_instance" "web" {
  for_each  = var.vms
  user_data = <<-END
    #cloud-config
    packages: [jq]
    write_files:
      - path: /etc/\${aws_db_instance.db.endpoint}
        content: \${each.value.size} \${each.value.http_port} \${random_password.db.result} \${aws_db_instance.db.id}
    # \${join(",", aws_network_interface.a.private_ips)} \${formatdate("YYYY", timestamp())}
  END
}
`;

test('a folder that needs objects and the results of an apply gets a scenario that renders', async () => {
  const cwd = folderWith({ 'infra/main.tf': MAIN });
  const ran = await bootcheck(['init', 'infra', '--set', 'aws_db_instance.db.id=db-1'], { cwd });
  expect(ran).toMatchObject({ stderr: '', exitCode: 0 });
  const text = readFileSync(join(cwd, 'scenarios/infra/scenario.yaml'), 'utf8');
  expect(parse(text)).toEqual({
    terraform: {
      dir: '../../infra',
      values: {
        'aws_db_instance.db.id': 'db-1',
        'aws_db_instance.db.endpoint': 'example-instance-db-endpoint.example',
        'random_password.db.result': expect.stringMatching(/^Example-\w+$/),
        'aws_network_interface.a.private_ips': [expect.stringMatching(/^192\.0\.2\./)],
        'timestamp()': '2000-01-01T00:00:00Z',
      },
    },
    vars: { vms: { example: { name: 'example-vms-name', http_port: 8080 } } },
    checks: [{ package: 'jq', installed: true }],
  });
  expect(text.match(/# made up/g)).toHaveLength(5);
  const { stdout } = await bootcheck(['render', 'infra'], { cwd });
  expect(stdout).toMatch(/small 8080 Example-\w+ db-1\n# 192\.0\.2\.\d+ 2000/);
});

test.each(['private_subnets', 'subnet_list'])('a count by the length of %s makes one instance', async (name) => {
  const main = `module "vpc" { source = "acme/vpc/aws" }
resource "aws_instance" "a" {
  count = length(module.vpc.${name})
  user_data = "#!/bin/sh\\necho \${length(module.vpc.name) > 0 ? module.vpc.name : "none"}"
}`;
  const cwd = folderWith({ 'infra/main.tf': main });
  await bootcheck(['init', 'infra'], { cwd });
  expect(await bootcheck(['render', 'infra'], { cwd })).toMatchObject({
    stdout: '#!/bin/sh\necho example-module-vpc-name',
  });
});

test('an error that every instance has is said once', async () => {
  const cwd = folderWith({ 'infra/main.tf': 'resource "aws_instance" "a" {\n  count = 3\n  user_data = nope()\n}\n' });
  const { exitCode, stderr } = await bootcheck(['init', 'infra'], { cwd });
  expect([exitCode, stderr.match(/^error .*/gm)]).toEqual([1, [expect.stringContaining('infra/main.tf:3')]]);
});

test('a variable file is not taken for user-data', async () => {
  const { exitCode, stderr } = await bootcheck(['init', 'a.tfvars'], { cwd: folderWith({ 'a.tfvars': 'a = 1\n' }) });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('--var-file')]);
});

test('a secret from the command line is not saved, and a made-up one stands in its place', async () => {
  const main = `variable "pin" {
  type      = number
  sensitive = true
}
variable "db" { type = map(string) }
variable "environment" {}
resource "random_password" "app" {}
resource "aws_instance" "web" {
  user_data = "#!/bin/sh\\necho \${var.pin} \${var.db.host} \${var.db.password} \${var.environment} \${random_password.app.result}"
}
`;
  const cwd = folderWith({ 'infra/main.tf': main });
  const variables = ['pin=73915048', 'db={"host":"db.example","password":"Xq7-fake-pass"}', 'environment=staging'];
  const flags = [...variables.flatMap((text) => ['--var', text]), '--set', 'random_password.app.result=Zk4-fake-pass'];
  const ran = await bootcheck(['init', 'infra', ...flags], { cwd });
  expect(ran.stdout).toContain('Replace the made-up values in it: pin, db, random_password.app.result.');
  expect(readFileSync(join(cwd, 'scenarios/infra/scenario.yaml'), 'utf8')).not.toMatch(/73915048|fake-pass/);
  const { stdout } = await bootcheck(['render', 'infra'], { cwd });
  expect(stdout).toContain('echo 1000 db.example Example-secret-1 staging Example-secret-1');
});

test('a secret of one character is not saved either, and another variable with that value is', async () => {
  const main = `variable "pin" { sensitive = true }
variable "size" {}
resource "aws_instance" "web" { user_data = "#!/bin/sh\\necho \${var.pin} \${var.size}" }
`;
  const cwd = folderWith({ 'infra/main.tf': main });
  await bootcheck(['init', 'infra', '--var', 'pin=7', '--var', 'size=7'], { cwd });
  expect((await bootcheck(['render', 'infra'], { cwd })).stdout).toContain('echo 1000 7');
});
