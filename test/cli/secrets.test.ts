import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planBoots } from '../../harness/plan/plan.js';
import { bootcheck } from '../support/cli.js';
import { folderWith } from '../support/files.js';

const VALUE = 'Tr0ub4dorx9Q';
const machine = (line: string) => `resource "aws_instance" "w" { user_data = "#!/bin/sh\\n${line}\\n" }\n`;
const SENSITIVE = 'variable "x" { sensitive = true }\n';
// Lint refuses it, so no guest is needed.
const BROKEN = 'fi';

type Case = [what: string, files: Record<string, string>, args: string[], exit: number];

test.concurrent.each<Case>([
  ['a folder that does not parse', { 'main.tf': `${SENSITIVE}resource "x" {{` }, ['.', '--var', `x=${VALUE}`], 1],
  [
    'the default of a variable with a wrong type',
    {
      'main.tf': `variable "x" {\n  sensitive = true\n  default = "${VALUE}"\n  type = strng\n}\n${machine('${var.x}')}`,
    },
    ['.'],
    1,
  ],
  [
    'a map that does not parse',
    { 'main.tf': `variable "x" {\n  sensitive = true\n  type = map(string)\n}\n${machine('${var.x.a}')}` },
    ['.', '--var', `x={a=${VALUE}`],
    1,
  ],
  ...['data.aws_ssm_parameter.p.value', 'random_password.unused.result', 'data.vault_generic_secret.s.data_json'].map(
    (address): Case => [address, { 'main.tf': machine(BROKEN) }, ['.', '--set', `${address}=${VALUE}`], 1],
  ),
  [
    "a provider's attribute with a plain name",
    { 'main.tf': machine(BROKEN) },
    ['.', '--set', `acme_app.a.key=${VALUE}`],
    1,
  ],
  [
    'the path of a URL',
    { 'main.tf': machine(BROKEN) },
    ['.', '--set', `acme_hook.a.url=https://a.example/${VALUE}`],
    1,
  ],
  [
    "a module's sensitive output",
    {
      'main.tf': `module "m" { source = "./m" }\n${machine(`${BROKEN} \${module.m.x}`)}`,
      'm/main.tf': 'output "x" {\n  value = "a"\n  sensitive = true\n}\n',
    },
    ['.', '--set', `module.m.x=${VALUE}`],
    1,
  ],
  ['a name on a bare template', { 'c.tftpl': '${HOME}' }, ['c.tftpl', '--var', `adminPassword=${VALUE}`], 1],
  ['a key in a map', { 'c.tftpl': '${HOME}' }, ['c.tftpl', '--var', `db={password="${VALUE}"}`], 1],
  ['a value that a function refuses', { 'c.tftpl': '${file(token)}' }, ['c.tftpl', '--var', `token=${VALUE}`], 1],
  [
    'a template that does not render',
    { 'c.tftpl': `#cloud-config\npassword: ${VALUE}\nfqdn: \${HOSTNAME}\n` },
    ['c.tftpl'],
    1,
  ],
  [
    'another combination of a matrix',
    {
      'scenario.yaml': `sensitive_vars: [x]\nmatrix: {vars: {x: [${VALUE}, other-one]}}\nparts: [{content: "\${a}", template: true}]`,
    },
    [],
    1,
  ],
  [
    'a vault beside a template that does not render',
    { 'scenario.yaml': `cloud: {name: azure, secrets: {a: ${VALUE}}}\nparts: [{content: "\${a}", template: true}]` },
    [],
    1,
  ],
  ['a mistyped flag', {}, [`--vars=db_password=${VALUE}`], 2],
  ['a --var with no =', {}, ['--var', `db_password:${VALUE}`], 2],
])('no report has the secret of %s', async (_, files, args, exit) => {
  const cwd = folderWith(files);
  const reports = ['junit', 'html', 'json', 'github'];
  const flags = reports.flatMap((name) => ['--reporter', `${name}=${name}.out`]);
  const { exitCode, stdout, stderr } = await bootcheck(['run', ...args, ...flags], { cwd });
  const saved = exit === 2 ? [] : reports.map((name) => readFileSync(join(cwd, `${name}.out`), 'utf8'));
  const all = [stdout, stderr, ...saved].join('\n');
  expect(exitCode, all).toBe(exit);
  expect(all).toContain('***');
  expect(all).not.toContain(VALUE.slice(0, 6));
});

test('the command that repeats a run hides even a secret that is too short to mask elsewhere', async () => {
  const cwd = folderWith({ 'c.tftpl': '${HOME}' });
  const { stdout } = await bootcheck(['run', 'c.tftpl', '--var', 'db_password=x9Q', '--var', 'env=dev', '--json'], {
    cwd,
  });
  expect(JSON.parse(stdout).results[0].repeat).toBe("bootcheck run c.tftpl --var 'db_password=***' --var env=dev");
});

test('a variable that lint finds in a URL is one secret, and a typed one is another', async () => {
  const text = '#!/bin/sh\nURL=postgres://app:${urlencode(db_password)}@db/app\nAPI_TOKEN=Zq7kWm4Xr9\n';
  const variables = [{ name: 'db_password', value: `${VALUE}/&` }];
  const [{ namedSecrets }] = await planBoots([join(folderWith({ 'c.tftpl': text }), 'c.tftpl')], {
    variables,
    lint: false,
  });
  expect(namedSecrets.map(({ name }) => name)).toEqual([
    'var.db_password',
    expect.stringMatching(/^the secret at .*:3$/),
  ]);
});

test('a given attribute stays readable if its name or its words tell what it is', async () => {
  const values = {
    'aws_db_instance.a.address': 'db.c9akciq32x.us-east-1.rds.amazonaws.com',
    'aws_subnet.a.id': 'subnet-0a1b2c3d4e5f',
    'acme_app.a.size': 'Standard_D2s_v3',
    'acme_app.a.zone': 'us-east-1a',
    'acme_app.a.url': 'https://c9akciq32x.example/releases/v1.2.3/app.tgz',
    'module.far.script': '#!/bin/sh\necho Zq7kWm4Xr9',
  };
  const [{ masker }] = await planBoots([folderWith({ 'main.tf': machine('true') })], { values, lint: false });
  expect(masker.secrets).toEqual([]);
});

test('what a plan marks inside an attribute is masked, and the rest of it is not', async () => {
  const values = { settings: [{ word: 'plain-phrase', zone: 'west-europe' }] };
  const resources = [
    { address: 'acme_app.a', type: 'acme_app', values, sensitive_values: { settings: [{ word: true }] } },
  ];
  const plan = JSON.stringify({ format_version: '1.2', planned_values: { root_module: { resources } } });
  const folder = folderWith({ 'main.tf': machine('true'), 'plan.json': plan });
  const [{ masker }] = await planBoots([folder], { plan: join(folder, 'plan.json'), lint: false });
  expect(masker.mask('plain-phrase west-europe')).toBe('*** west-europe');
});
