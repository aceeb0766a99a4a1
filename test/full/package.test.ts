import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { ROOT, STATE_DIR } from '../support/cli.js';
import { folderWith } from '../support/files.js';
import { guestNames, runningSandbox } from '../support/sandbox.js';

const CONFIG = '#cloud-config\nwrite_files:\n  - {path: /etc/motd, content: hello}\n';
const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));
const { version } = readJson(ROOT, 'package.json');

// Neither `npm run` around this test nor the vitest that runs it may reach into the other project.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(config_local_prefix|package)|VITEST|GITHUB_|FORCE_COLOR)/.test(name),
    ),
  ),
  BOOTCHECK_STATE_DIR: STATE_DIR,
  NO_COLOR: '1',
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};
const inside = (cwd: string) => execa({ cwd, env, extendEnv: false, stdin: 'ignore' });

/** The checkout as it is now, as a repository of its own: packing builds, and other tests run from our dist/. */
const source = folderWith();
beforeAll(async () => {
  await runningSandbox();
  const { stdout } = await inside(ROOT)`git ls-files -z --cached --others --exclude-standard`;
  const files = stdout.split('\0').filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) cpSync(join(ROOT, file), join(source, file));
  const $ = inside(source);
  await $`git init --quiet`;
  await $`git add --all`;
  await $`git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --message all`;
});

async function install(...packages: string[]) {
  const project = folderWith({ 'package.json': '{"type": "module"}', 'motd.yaml': CONFIG });
  const $ = inside(project);
  await $`npm install --save-dev ${packages}`;
  expect((await $`npx --no-install bootcheck --version`).stdout).toBe(version);
  await $`npx --no-install bootcheck init motd.yaml`;
  const { stdout } = await $`npx --no-install bootcheck run --json --reporter html=report.html`;
  const [result] = JSON.parse(stdout).results;
  expect(result).toMatchObject({ name: 'motd', outcome: 'passed' });
  expect(result.checks).toContainEqual(expect.objectContaining({ name: 'file /etc/motd', outcome: 'passed' }));

  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(project, 'scenarios/motd/scenario.yaml'), 'utf8'));
  expect(
    JSON.parse(readFileSync(new URL(schema, `file://${project}/scenarios/motd/`), 'utf8')).properties,
  ).toHaveProperty('checks');
  await runScaleSet(project);
  cpSync(join(import.meta.dirname, 'fixtures/package'), project, { recursive: true });
  await checkTypes(project, ['types.ts']);
  return project;
}

/** A Terraform folder whose service starts only if the cloud's stand-in and a mock have answered. */
async function runScaleSet(project: string) {
  cpSync(join(ROOT, 'scenarios/azure-scale-set'), join(project, 'infra'), { recursive: true });
  const { stdout } = await inside(project)`npx --no-install bootcheck run infra --json`;
  const [result] = JSON.parse(stdout).results;
  expect(result.outcome).toBe('passed');
  expect(result.checks).toContainEqual(expect.objectContaining({ name: 'service orders', outcome: 'passed' }));
}

function checkTypes(project: string, args: string[]) {
  return inside(
    project,
  )`${join(ROOT, 'node_modules/.bin/tsc')} --noEmit --strict --module nodenext --target es2022 ${args}`;
}

test.concurrent('installed from a git URL, it boots, and needs no vitest', async () => {
  const project = await install(`git+file://${source}`);
  expect(readdirSync(join(project, 'node_modules'))).not.toContain('vitest');
}, 600_000);

test.concurrent("installed from npm pack's file, it boots, also under vitest", async () => {
  symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(source, 'node_modules'));
  await inside(source)`npm pack`;
  const vitest = `vitest@${readJson(ROOT, 'node_modules/vitest/package.json').version}`;
  const project = await install(join(source, `bootcheck-${version}.tgz`), vitest);
  const installed = join(project, 'node_modules/bootcheck');
  expect(readdirSync(installed)).toEqual(expect.arrayContaining(['LICENSE', 'CHANGELOG.md']));
  expect(readFileSync(join(installed, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8')).toMatch(/^execa \S+ \(MIT\)\n\nMIT/m);

  cpSync(join(ROOT, 'scenarios/nginx'), join(project, 'scenarios/nginx'), { recursive: true });
  cpSync(join(installed, 'examples/vitest/nginx.test.ts'), join(project, 'nginx.test.ts'));
  await checkTypes(project, ['--skipLibCheck', 'nginx.test.ts', 'endings.spec.ts']);
  const { stderr } = await inside(project)({
    reject: false,
  })`npx --no-install vitest run --maxWorkers 1 --reporter json --outputFile tests.json`;
  const tests = readJson(project, 'tests.json').testResults.flatMap((file) => file.assertionResults);
  expect(Object.fromEntries(tests.map((each) => [each.title, each.failureMessages[0] ?? each.status])), stderr).toEqual(
    {
      'serves the page that the template made': 'passed',
      'starts nginx again after a reboot': 'passed',
      fails: expect.stringContaining('check-failed'),
      'times out': expect.any(String),
      passes: 'passed',
    },
  );

  // A result is saved after the purge, so these show that the tests cleaned up, and not the reaper after them.
  const results = ['nginx', 'fails', 'times-out', 'passes'].map(
    (name) => readJson(project, 'rendered', name, 'latest/result.json').results[0],
  );
  expect(results.map(({ outcome }) => outcome)).toEqual(['passed', 'failed', 'errored', 'passed']);
  expect(results[2].findings.map(({ rule }) => rule)).toContain('interrupted');
  const left = await guestNames();
  expect(results.filter(({ guest }) => left.includes(guest?.name))).toEqual([]);
}, 600_000);
