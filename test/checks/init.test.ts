import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { bootcheck, ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';

async function init(files, args, name) {
  const cwd = folderWith(files);
  const ran = await bootcheck(['init', ...args], { cwd });
  expect(ran).toMatchObject({ stderr: '', exitCode: 0 });
  const text = readFileSync(join(cwd, 'scenarios', name, 'scenario.yaml'), 'utf8');
  const rendered = await bootcheck(['render', name], { cwd });
  expect(rendered).toMatchObject({ stderr: '', exitCode: 0 });
  return { cwd, stdout: ran.stdout, text, scenario: parse(text), rendered: rendered.stdout };
}

test('a config gets its own checks, less those that it may undo', async () => {
  const config = '#cloud-config\npackages: [jq]\nwrite_files: [{path: "/etc/${a}"}, {path: /tmp/b}]\n';
  const { cwd, stdout, text, scenario } = await init({ 'My Site.yaml': config }, ['My Site.yaml'], 'My-Site');
  expect(stdout).toBe('Wrote scenarios/My-Site/scenario.yaml, with 2 checks.\nRun it: bootcheck run My-Site');
  expect(scenario).toEqual({
    user_data: '../../My Site.yaml',
    checks: [
      { package: 'jq', installed: true },
      { file: '/etc/$${a}', exists: true },
    ],
  });
  const schema = /^# yaml-language-server: \$schema=(.+)\n/.exec(text)[1];
  expect(resolve(cwd, 'scenarios/My-Site', schema)).toBe(join(ROOT, 'schemas/scenario.json'));
});

test("a template's missing variables get placeholders of the right type", async () => {
  const template = `#cloud-config
packages:
  - jq
%{ for name in extras ~}
  - \${name}
%{ endfor ~}
write_files:
  - path: /etc/\${environment}.conf
    content: |
      listen \${http_port} \${db.host}:\${db.port} \${join(",", peers)} \${workers * 2}
      %{ if debug }debug%{ endif } %{ for user in admins }\${user.name}%{ endfor }
      %{ for key, value in labels }\${key}=\${value}%{ endfor }
`;
  const files = { 'web.yaml.tftpl': template };
  const { scenario, stdout } = await init(
    files,
    ['web.yaml.tftpl', '--var', 'environment=dev', '--var', 'spare=[1]'],
    'web',
  );
  expect(scenario.vars).toEqual({
    environment: 'dev',
    spare: [1],
    extras: ['example-extras'],
    http_port: 8080,
    db: { host: 'example-db-host.example', port: 8080 },
    peers: ['example-peers'],
    workers: 1,
    debug: true,
    admins: [{ name: 'example-admins-name' }],
    labels: { example: 'example-labels' },
  });
  expect(scenario.checks.map((check) => check.package ?? check.file)).toEqual(['jq', '/etc/dev.conf']);
  expect(stdout).toContain('Replace the made-up values in it: admins, db,');
});

test('a made-up package is one that exists, and gets no check', async () => {
  const files = { 'a.tftpl': '#cloud-config\npackages: ${jsonencode(extra_packages)}\n' };
  const { scenario } = await init(files, ['a.tftpl'], 'a');
  expect(scenario).toEqual({ user_data: '../../a.tftpl', vars: { extra_packages: ['curl'] } });
});

test('no placeholder hides a shell variable that the template forgot to escape', async () => {
  const cwd = folderWith({ 'a.sh.tftpl': '#!/bin/sh\nDIR=/a\nmkdir ${DIR}\n' });
  const { exitCode, stderr, stdout } = await bootcheck(['init', 'a.sh.tftpl'], { cwd });
  expect(exitCode).toBe(1);
  expect(stderr).toContain('a.sh.tftpl:3');
  expect(stdout).toContain('does not render yet');
});

test('a Terraform folder keeps its variable files, and its secrets stay out', async () => {
  const main = `variable "tool" {}
variable "token" { sensitive = true }
variable "label" {}
variable "size" { type = number }
variable "zones" {
  type = list(string)
}
resource "aws_instance" "web" {
  user_data = "#cloud-config\\npackages: [\${var.tool}]\\nwrite_files: [{path: /\${var.token}}]\\n# \${var.zones[0]} \${var.label} \${var.size}"
}
`;
  const files = { 'infra/main.tf': main, 'dev.tfvars': 'tool = "jq"\ntoken = "hunter2hunter2"\n' };
  const { scenario } = await init(files, ['infra', '--var-file', 'dev.tfvars'], 'infra');
  expect(scenario).toEqual({
    terraform: { dir: '../../infra' },
    var_files: ['../../dev.tfvars'],
    vars: { zones: ['example-zones'], label: 'example-label', size: 1 },
    checks: [{ package: 'jq', installed: true }],
  });
});

test('the examples in a scenario with no checks can be uncommented', async () => {
  const { text, scenario } = await init({ 'a.sh': '#!/bin/sh\ntrue\n' }, ['a.sh'], 'a');
  expect(scenario).toEqual({ user_data: '../../a.sh' });
  expect(parse(text.replace(/^# (checks:| )/gm, '$1')).checks).toHaveLength(2);
});

test('nothing is overwritten', async () => {
  const cwd = folderWith({ 'scenarios/example/cloud-init.yaml': 'mine' });
  const { exitCode, stderr } = await bootcheck(['init'], { cwd });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('scenarios/example/cloud-init.yaml exists already')]);
  expect(readFileSync(join(cwd, 'scenarios/example/cloud-init.yaml'), 'utf8')).toBe('mine');
  expect(existsSync(join(cwd, 'scenarios/example/scenario.yaml'))).toBe(false);
});

test.each([
  [['missing.yaml'], 'no such file or folder: missing.yaml'],
  [['docs'], 'docs holds no .tf file'],
  [['scenario.yaml'], 'is a scenario already'],
  [['web'], 'scenarios/web/scenario.yaml is a scenario already'],
  [['docs/a.yaml', '--name', 'web'], 'bootcheck init scenarios/web/scenario.yaml'],
  [['main.tf'], 'name its folder'],
  [['--name', '../up'], 'cannot be the name of a scenario'],
  [['docs/a.yaml', '--resource', 'a.b'], 'are for a Terraform folder'],
])('init %j is a wrong call', async (args, message) => {
  const cwd = folderWith({
    'docs/a.yaml': '#cloud-config\n',
    'scenario.yaml': 'user_data: docs/a.yaml',
    'scenarios/web/scenario.yaml': 'user_data: ../../docs/a.yaml',
    'main.tf': '',
  });
  expect(await bootcheck(['init', ...args], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(join(cwd, 'scenarios'), { recursive: true })).toEqual(['web', 'web/scenario.yaml']);
});
