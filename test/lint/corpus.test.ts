import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { lint } from '../../harness/index.js';
import type { CloudName } from '../../harness/source/payload.js';
import { bootcheck, ROOT } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { config, configPart, mime, sh } from '../userdata/payload.js';
import { brief, SCHEMA_FILE } from './linting.js';

const CORPUS = join(import.meta.dirname, '../fixtures/corpus');
const CASES = readFileSync(join(CORPUS, 'faults.tsv'), 'utf8')
  .trim()
  .split('\n')
  .map((row) => row.split('\t'));

async function lintFile(path: string, cloud?: CloudName) {
  const variables = path.endsWith('.tftpl') ? [{ file: path.replace(/tftpl$/, 'tfvars') }] : [];
  const [result] = await lint(path, { schema: SCHEMA_FILE, offline: true, cloud, variables });
  return result;
}

const lintIn = (files: Record<string, string>, target: string, cloud?: CloudName) =>
  lintFile(join(folderWith(files), target), cloud);

describe('the corpus', () => {
  test.each(CASES.filter(([, stage]) => stage === 'lint'))('%s has an error at its line', async (name, _, line) => {
    const { findings, outcome } = await lintFile(
      join(CORPUS, 'faults', name),
      name.includes('size') ? 'ec2' : undefined,
    );
    expect(findings.filter(({ severity }) => severity === 'error').map((finding) => finding.line ?? 0)).toEqual([
      Number(line),
    ]);
    expect(outcome).toBe('failed');
  });

  test('the mended twins get no finding', async () => {
    const names = readdirSync(join(CORPUS, 'fixed')).filter((name) => !name.endsWith('.tfvars'));
    const plain = names.filter((name) => !name.endsWith('.tftpl')).map((name) => join(CORPUS, 'fixed', name));
    const results = await lint(plain, { schema: SCHEMA_FILE, cloud: 'ec2', offline: true });
    expect(results).toHaveLength(plain.length);
    expect(brief(results.flatMap(({ findings }) => findings))).toEqual([]);
    for (const name of names.filter((other) => other.endsWith('.tftpl'))) {
      expect(await lintFile(join(CORPUS, 'fixed', name))).toMatchObject({ findings: [], outcome: 'passed' });
    }
  });
});

describe('mistakes from published tutorials', () => {
  test('a no-break space on an empty line', async () => {
    const { findings } = await lintIn(
      { 'a.yaml': '#cloud-config\npackages:\n  - nginx\n\xa0\nruncmd:\n  - nginx -t\n' },
      'a.yaml',
    );
    expect(brief(findings)).toEqual(['4 error pasted-character']);
  });

  test('a file-name comment above the header', async () => {
    const { findings } = await lintIn({ 'a.yaml': '# cloud-init.yaml\n#cloud-config\npackages: [nginx]\n' }, 'a.yaml');
    expect(brief(findings)).toEqual(['1 error header-not-first']);
  });

  test('a jinja header in a part declared text/cloud-config', async () => {
    const part = configPart('## template: jinja\n#cloud-config\nhostname: web-{{ v1.region }}');
    expect(brief((await lintIn({ 'a.mime': mime(part) }, 'a.mime')).findings)).toEqual(['7 error jinja-not-rendered']);
  });

  test("a headerless file with Amazon Linux's keys as Azure custom data", async () => {
    const files = { 'a.yaml': 'repo_update: true\nssh-authorized-keys:\n  - ssh-ed25519 AAAA\n' };
    const { findings } = await lintIn(files, 'a.yaml', 'azure');
    expect(brief(findings)).toEqual(['1 error missing-header', '1 error foreign-key', '2 error unknown-key']);
    expect(findings[1].message).toContain('Amazon Linux');
    expect(findings[2].fix).toContain('ssh_authorized_keys');
  });

  test('an indented script in a <<EOT heredoc', async () => {
    const terraform =
      'resource "aws_instance" "web" {\n  user_data = <<EOT\n    #!/bin/bash\n    touch /ready\n  EOT\n}\n';
    expect(brief((await lintIn({ 'main.tf': terraform }, '.')).findings)).toEqual(['3 error indented-shebang']);
  });
});

describe('templates', () => {
  test.each([
    ['#cloud-config\nhostname: $name\n', '2 error variable-without-braces'],
    ['#cloud-config\nruncmd:\n  - echo ${name} $$HOME\n', '3 error double-dollar'],
    ['#cloud-config\nwrite_files:\n  - path: /a\n    content: |\n      ${pairs}\n', '5 error multiline-value'],
    ['#cloud-config\nssh_authorized_keys:\n  - ${lines}\nhostname: a\n', '3 error multiline-value'],
    ['#!/bin/sh\nname="${name}"\necho "$name $${name} $$"\n'],
    [
      '#cloud-config\nwrite_files:\n  - path: /a\n    content: |\n      ${indent(6, pairs)}\n${pairs}\n',
      '6 error unknown-key',
    ],
  ])('%j', async (template, ...expected) => {
    const files = { 'a.tftpl': template, 'a.tfvars': 'name = "web"\nlines = "a\\nb"\npairs = "fqdn: a\\nb: c"\n' };
    const { findings } = await lintIn(files, 'a.tftpl');
    expect(brief(findings)).toEqual(expected);
  });
});

test("a fault in a template's loop is told once", async () => {
  const body = 'fs_setup:\n%{ for n in [1, 2] ~}\n  - {device: /dev/sd${n}, filesystem: ext4, label: 7}\n%{ endfor ~}';
  const { findings } = await lintIn({ 'a.tftpl': config(body), 'a.tfvars': '' }, 'a.tftpl');
  expect(brief(findings.filter(({ rule }) => rule === 'value-retyped'))).toEqual(['4 warning value-retyped']);
});

describe('a template that is not rendered', () => {
  test.each([
    ['packages:\n%{ for name in names ~}\n  - ${name}\n%{ endfor ~}', 3],
    ['packages:\n  - a\n  %{ if b }\n  - c\n  %{ endif }', 4],
    ['runcmd:\n  - |\n    echo ${name}\n%{ if b ~}\n    echo $${c}\n%{ endif ~}', 5],
    ['hostname: ${name}\npackages: ${names}\npackage_update: ${update}', 3],
    ['packages: [${names}]', 2],
    ['packages: ${jsonencode(names)}', 2],
    ['write_files:\n  - path: /a\n    encoding: b64\n    content: ${value}', 5],
    ['hostname: web-${var.name}', 2],
    ['runcmd:\n  - echo ${var.name} ${other}', 3],
    ['runcmd:\n  - echo ${big ? "a" : "b"}', 3],
    ['hostname: a\n${more}\nfqdn: b', 3],
  ])('%j gets one error, which names the cause', async (body, line) => {
    const { findings } = await lintIn({ 'a.yaml': config(body) }, 'a.yaml');
    expect(brief(findings)).toEqual([`${line} error not-a-template`]);
    expect(findings[0].fix).toContain('--var');
  });

  test('so does a script, beside its own mistakes', async () => {
    const { findings } = await lintIn({ 'a.sh': sh('%{ if a }\necho ${b}\n%{ endif }\nsource /c') }, 'a.sh');
    expect(brief(findings)).toEqual(['2 error not-a-template', '5 error bash-syntax']);
  });

  test("Terraform's file() is told from templatefile()", async () => {
    const files = {
      'main.tf': 'resource "aws_instance" "web" {\n  user_data = file("a.tftpl")\n}\n',
      'a.tftpl': config('packages: ${jsonencode(names)}'),
    };
    const { findings } = await lintIn(files, '.');
    expect(findings).toMatchObject([{ rule: 'not-a-template', line: 2, fix: expect.stringContaining('templatefile') }]);
  });

  test.each([
    [
      config('write_files:\n  - path: /a.tftpl\n    content: |\n      %{ if a }b%{ endif }\nhostnme: a'),
      '6 error unknown-key',
    ],
    [config('runcmd:\n  - "echo ${HOME}" b'), '3 error yaml-syntax'],
    [sh('cat > /a.js <<EOF\n${user.name}\nEOF'), '3 error shell-syntax'],
    [sh("curl -w '%{http_code}' localhost\ncat <<'EOF'\n%{ if a }\nEOF")],
  ])('%j is not taken for one', async (text, ...expected) => {
    expect(brief((await lintIn({ a: text }, 'a')).findings)).toEqual(expected);
  });
});

test('without a schema it exits 3, unless it found an error anyway', async () => {
  const cwd = folderWith({
    'good.yaml': '#cloud-config\nhostname: a\n',
    'bad.yaml': '#cloud-config\nruncmd: [source /a]\n',
  });
  const env = { BOOTCHECK_CACHE_DIR: folderWith(), BOOTCHECK_SANDBOX_DIR: folderWith() };
  const [good, bad] = await Promise.all(
    ['good.yaml', 'bad.yaml'].map((file) => bootcheck(['lint', file], { cwd, env })),
  );
  expect([good.exitCode, bad.exitCode]).toEqual([3, 1]);
});

test('the pre-commit hook picks user-data and scenarios', () => {
  const [hook] = parse(readFileSync(join(ROOT, '.pre-commit-hooks.yaml'), 'utf8'));
  const files = new RegExp(hook.files.replace('(?i)', ''), 'i');
  const names = ['cloud-init.yaml', 'vm/user_data.sh', 'web/scenario.yaml', 'compose.yaml', 'cloud-init.yaml.tftpl'];
  expect(names.map((name) => files.test(name))).toEqual([true, true, true, false, false]);
});
