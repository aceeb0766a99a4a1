import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { render } from '../../harness/index.js';
import { spareFindings } from '../../harness/results/made-up.js';
import { newFinding } from '../../harness/source/finding.js';
import { bootcheckJson } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { lintFiles, machine, script } from './linting.js';

const validated = (condition: string) => `validation {\n condition = ${condition}\n error_message = "no"\n}`;

describe('a variable takes the shape that it needs', () => {
  test.each([
    ['', '${var.x}', 'example-x'],
    ['', '${var.x + 1}', 1],
    ['', '%{ if var.x }a%{ endif }', true],
    ['', '${join(",", var.x)}', ['example-x']],
    ['', '${var.x[1]}', ['example-x', 'example-x-1']],
    ['', '${length(var.x)} ${var.x}', 'example-x'],
    ['', '%{ for key, value in var.x }${key}${value}%{ endfor }', { example: 'example-x' }],
    ['', '%{ for one in var.x }${one.port}%{ endfor }', [{ port: 8080 }]],
    ['', '${var.x.db.name} ${join(",", keys(var.x))}', { db: { name: 'example-x-db-name' } }],
    ['', '${cidrhost(var.x, 5)}', '10.0.0.0/16'],
    ['', '${{ small = 1, large = 2 }[var.x]}', 'large'],
    ['', '${var.x == "web" ? "nginx" : ""}', 'web'],
    ['', '${var.x ? "" : "more"}', false],
    ['type = map(string)', '${var.x["site"]}', { site: 'example-x-site' }],
    ['type = object({ a = number, b = bool, c = optional(string, "c") })', '${var.x.a}${var.x.c}', { a: 1, b: true }],
    [validated('contains(["dev", "prod"], var.x)'), '${var.x}', 'dev'],
    [validated('can(regex("^v[0-9]+\\\\.[0-9]{2}$", var.x))'), '${var.x}', 'v1.11'],
    [validated('length(var.x) <= 4 && lower(var.x) == var.x'), '${var.x}', 'aaaa'],
    [`type = number\n${validated('var.x > 2')}`, '${var.x}', 3],
  ])('%j in %s', async (body, use, value) => {
    const main = `variable "x" {\n${body}\n}\nvariable "unused" {}\n${machine(script(use))}`;
    const { verdict, assumed, folder } = await lintFiles(main);
    expect({ verdict, assumed }).toEqual({ verdict: [], assumed: { 'var.x': value } });
    // Given for real, it works.
    writeFileSync(join(folder, 'terraform.tfvars.json'), JSON.stringify({ x: value }));
    expect((await render(folder)).findings).toEqual([]);
  });
});

test.each([
  ['aws_eip.e.public_ip', /^192\.0\.2\.\d+$/],
  ['aws_eip.e.arn', /^arn:aws:/],
  ['module.far.vpc_cidr_block', /^10\.\d+\.0\.0\/16$/],
  ['module.far.api_url', /^https:\/\/[\w-]+\.example$/],
  ['module.far.nodes[0].fqdn', /^[\w-]+\.example$/],
  ['data.azurerm_client_config.c.tenant_id', /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/],
  ['timestamp()', /^2000-01-01T/],
])('%s looks like its name, and is the same on every run', async (address, look) => {
  const main = `resource "aws_eip" "e" {}\nmodule "far" { source = "a/b/c" }\ndata "azurerm_client_config" "c" {}\n${machine(script(`\${${address}}`))}`;
  const { assumed } = await lintFiles(main);
  expect(assumed).toEqual({ [address]: expect.stringMatching(look) });
  expect((await lintFiles(main)).assumed).toEqual(assumed);
});

test('a chain past the limit of depth is refused, and does not overflow the stack', async () => {
  const locals = Array.from(
    { length: 90 },
    (_, n) => `v${n + 1} = try(true ? "a\${[upper(local.v${n})][0]}" : "", "")`,
  );
  const main = `variable "x" {}\nlocals {\nv0 = var.x\n${locals.join('\n')}\n}\n${machine(script('${local.v90}'))}`;
  expect((await lintFiles(main)).verdict).toEqual([expect.stringContaining('error render-limit')]);
});

test('a key that is not on this machine is one that ssh-keygen reads', async () => {
  const { assumed } = await lintFiles(machine(script('${file("~/no/such/id_rsa.pub")}')));
  const input = assumed['file("~/no/such/id_rsa.pub")'];
  expect((await execa('ssh-keygen', ['-lf', '-'], { input })).stdout).toContain('(ED25519)');
});

test('the flags that are listed give the same bytes, with nothing made up', async () => {
  const uses = '${var.name} ${join(",", var.peers)} ${var.size} ${module.far.list[0].ip} ${file("~/no/a.pub")}';
  const main = `variable "name" {}\nvariable "peers" {}\nvariable "size" { type = number }\nmodule "far" { source = "a/b/c" }\n${machine(script(uses))}`;
  const cwd = folderWith({ 'main.tf': main });
  const { assumed } = (await bootcheckJson(['lint', '.'], { cwd })).result;
  const { stdout } = await execa('sh', ['-c', `printf '%s\\n' ${assumed.map(({ flag }) => flag).join(' ')}`]);
  expect(assumed).toHaveLength(5);
  const { result } = await bootcheckJson(['lint', '.', ...stdout.split('\n')], { cwd });
  expect([result.outcome, result.assumed]).toEqual(['passed', undefined]);
  expect((await render(cwd)).bytes).toBeUndefined();
});

describe('a made-up value convicts nobody', () => {
  test.each([
    ['${split("/", var.x)[4]}', []],
    ['${jsondecode(var.x)["password"]}', []],
    ['${regex("^v(\\\\d+)", var.x)[0]}', []],
    ['${file(var.x)}', []],
    ['${try(var.x.size, 2)}', []],
    ['${var.x ? [][0] : "b"}', []],
    ['${true ? (true ? 1 : var.x) : false}', []],
    ['${true ? 1 : var.x} ${true ? 1 : false}', ['error invalid-value main.tf:3']],
    ['${var.x} ${[][0]}', ['error invalid-value main.tf:3']],
    ['${var.x} ${local.gone}', ['error undefined-reference main.tf:3']],
    ['${var.x}; source /etc/profile', ['error bash-syntax main.tf:3']],
  ])('%s', async (use, expected) => {
    expect((await lintFiles(`variable "x" {}\n${machine(script(use))}`)).verdict).toEqual(expected);
  });

  test.each([
    ['#cloud-config\nwrite_files:\n${files}\n- path: /a\n', []],
    ['#cloud-config\nruncmd:\n${commands}\n', ['warning value-retyped a.tftpl:2']],
    ['#cloud-config\nssh_pwauth: [${answer}]\nhostname: a\n', ['warning schema a.tftpl:2']],
    ['#cloud-config\nhostname: ${name}\npakages: [jq]\n', ['error unknown-key a.tftpl:3']],
    ['#cloud-config\npakages: [${name}]\n', ['error unknown-key a.tftpl:2']],
    ['#cloud-config\n${key}: a\n', ['warning unknown-key a.tftpl:2']],
    ['#!/bin/sh\nexport DB_PASSWORD=${db_password}\n', []],
    ['${header}\nls\n', ['machine unknown-value a.tftpl:0']],
    ['#!/bin/sh\necho ${HOME}\n', ['error missing-variable a.tftpl:2']],
    ['#!/bin/sh\nfor item in a b; do echo ${item}; done\n', ['error missing-variable a.tftpl:2']],
    ['#!/bin/sh\nPORT=${PORT}\necho $PORT\n', []],
  ])('the template %j', async (text, expected) => {
    expect((await lintFiles({ 'a.tftpl': text }, 'a.tftpl')).verdict).toEqual(expected);
  });

  test('a declared list in text, and a name that a call does not pass, stay errors', async () => {
    const list = `variable "x" { type = list(string) }\n${machine(script('${var.x}'))}`;
    expect((await lintFiles(list)).verdict).toEqual(['error template-value main.tf:3']);
    const files = { 'main.tf': machine('templatefile("a.tftpl", {})'), 'a.tftpl': '#!/bin/sh\necho ${name}\n' };
    expect((await lintFiles(files)).verdict).toEqual(['error missing-variable a.tftpl:2']);
  });

  test.each(['module.far.script', 'base64encode(module.far.script)', 'data.cloudinit_config.c.rendered'])(
    'user-data that is all of %s cannot be judged',
    async (value) => {
      const message = 'data "cloudinit_config" "c" {\n part { content = module.far.script }\n}\n';
      const { results } = await lintFiles(`module "far" { source = "a/b/c" }\n${message}${machine(value)}`);
      const fix = expect.stringMatching(/--set module\.far\.script=VALUE.*--plan/);
      expect(results).toMatchObject([{ outcome: 'errored', findings: [{ rule: 'unknown-value', fix }] }]);
    },
  );

  test("in a boot, what quotes it or follows from that is the machine's fault, and nothing else", () => {
    const failed = (line: number, text: string, evidence = '') =>
      newFinding('command-failed', { file: 'a', line }, `${text} failed`, {
        subject: { kind: 'command', text },
        evidence,
      });
    const findings = [
      failed(5, 'curl -o /opt/app $URL', 'Could not resolve host: example-host.example'),
      failed(6, 'chmod +x /opt/app', "chmod: cannot access '/opt/app': No such file or directory"),
      failed(7, 'cp /missing /srv'),
    ];
    const names = ['var.host'];
    const madeUp = {
      values: [{ name: 'var.host', value: '', flag: '--var host=example-host.example', fits: true }],
      texts: [{ text: 'example-host.example', names }],
      uses: [{ at: { file: 'a', line: 2 }, names }],
    };
    const spared = spareFindings(findings, madeUp);
    expect(spared.map(({ fault }) => fault)).toEqual(['machine', 'machine', undefined]);
    expect(spared[0].fix).toContain('--var host=');
  });

  test.each([
    ['tool run', 'tool: not found', 'machine'],
    ['cp /etc/app.conf /srv', "cp: cannot stat '/etc/app.conf': No such file or directory", 'machine'],
    ['mkdir $DIR', 'mkdir: missing operand', 'machine'],
    ['nginx -t', 'no "ssl_certificate" is defined', 'machine'],
    ['systemclt restart app', 'systemclt: not found', undefined],
    ['chmod 999 /srv', "chmod: invalid mode: '999'", undefined],
    ['mkdir /srv', "mkdir: cannot create directory '/srv': File exists", undefined],
    ['tar --unzip', "tar: unrecognized option '--unzip'", undefined],
  ])('below one that fills a line, `%s` is spared only if the real lines could mend it', (text, evidence, fault) => {
    const subject = { kind: 'command', text, words: text, isMisspelt: text.startsWith('systemclt') } as const;
    const failure = newFinding('command-failed', { file: 'a', line: 5 }, '', { subject, evidence });
    const uses = [{ at: { file: 'a', line: 2 }, names: ['var.extra'], isFragment: true }];
    expect(spareFindings([failure], { values: [], texts: [], uses })[0].fault).toBe(fault);
  });
});

describe('the side that has the machine is taken', () => {
  const main = (repeat: string, variable = '') => `variable "x" {${variable}}\n${machine(script('a'), repeat)}`;

  test.each([
    ['count = var.x ? 1 : 0', true],
    ['count = var.x ? 0 : 1', false],
    ['count = var.x == "linux" ? 1 : 0', 'linux'],
    ['for_each = !var.x ? { a = 1 } : {}', false],
    ['for_each = { for name, vm in var.x : name => vm if vm.os == "linux" }', { example: { os: 'linux' } }],
  ])('%s', async (repeat, value) => {
    expect(await lintFiles(main(repeat))).toMatchObject({ outcomes: ['passed'], assumed: { 'var.x': value } });
  });

  test.each([
    ['count = var.x ? 1 : 0', 'false'],
    ['for_each = var.x', '{}'],
    ['count = length(var.x[0])', '[]'],
  ])('a default that leaves none is named: %s', async (repeat, fallback) => {
    const { results } = await lintFiles(main(repeat, `default = ${fallback}`));
    const findings = [{ rule: 'default-not-used', line: 1, message: expect.stringContaining('var.x') }];
    expect(results).toMatchObject([{ outcome: 'passed', findings }]);
  });

  test('an optional attribute is filled in where a machine hangs on it', async () => {
    const type = 'type = object({ spare = optional(object({ size = number })), other = optional(bool) })';
    const { assumed } = await lintFiles(main('count = var.x.spare != null ? var.x.spare.size : 0', type));
    expect(assumed).toEqual({ 'var.x': { spare: { size: 1 } } });
  });

  test('a value that was given is obeyed, and named', async () => {
    const files = { 'main.tf': main('count = var.x ? 1 : 0', 'default = true'), 'terraform.tfvars': 'x = false\n' };
    await expect(lintFiles(files)).rejects.toMatchObject({ fix: expect.stringContaining('var.x') });
  });

  test('beside another machine, one that is off stays off, with a note', async () => {
    const other = machine(script('b')).replace('"a"', '"b"');
    const { results } = await lintFiles(main('count = var.x ? 1 : 0', 'default = false') + other);
    expect(results).toMatchObject([{ findings: [], notes: [expect.stringContaining('aws_instance.a (by var.x)')] }]);
  });
});
