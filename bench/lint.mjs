// Times `bootcheck lint` beside `cloud-init schema -c`, whole process, on one file and on 100:
// node bench/lint.mjs [rounds] [files]
// Without cloud-init on the host, Debian's package is unpacked into a temporary folder and its libraries are installed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { median, printTarget, ROOT, sandbox, scratch } from '../scripts/measuring.mjs';

// Node reads these certificates at every start, which is this host's cost and not the program's.
delete process.env.NODE_EXTRA_CA_CERTS;

const ROUNDS = Number(process.argv[2] ?? 9);
const FILES = Number(process.argv[3] ?? 100);
const LIBRARIES = [
  'configobj',
  'jinja2',
  'jsonpatch',
  'jsonschema',
  'netifaces',
  'oauthlib',
  'requests',
  'serial',
  'yaml',
];

const configNumber = (number) => `#cloud-config
hostname: web-${number}
package_update: true
packages: [nginx, jq]
users:
  - default
  - name: deploy
    groups: [adm]
    shell: /bin/bash
write_files:
  - path: /usr/local/bin/set-up
    permissions: "0755"
    content: |
      #!/bin/bash
      set -euo pipefail
      for site in shop blog; do
        mkdir -p "/srv/$site"
        echo "$site ${number}" > "/srv/$site/index.html"
      done
runcmd:
  - /usr/local/bin/set-up
  - [systemctl, enable, --now, nginx]
`;

const files = Array.from({ length: FILES }, (_, number) => `config-${number}.yaml`);
const cwd = scratch(Object.fromEntries(files.map((file, number) => [file, configNumber(number)])));
const isInstalled = async (...command) => (await execa(command[0], command.slice(1), { reject: false })).exitCode === 0;
const install = (...names) =>
  execa('apt-get', ['-o', 'DPkg::Lock::Timeout=300', 'install', '-y', '--no-install-recommends', ...names]);

async function findCloudInit() {
  if (await isInstalled('cloud-init', '--version')) return ['cloud-init'];
  await execa('sh', ['-c', 'apt-get download cloud-init && dpkg -x cloud-init_*.deb peer'], { cwd });
  await install(...LIBRARIES.map((name) => `python3-${name}`));
  return [
    'env',
    `PYTHONPATH=${cwd}/peer/usr/lib/python3/dist-packages`,
    '/usr/bin/python3',
    `${cwd}/peer/usr/bin/cloud-init`,
  ];
}

/** Fails unless the command finds the files valid. */
async function measure(command) {
  const { durationMs } = await execa('/usr/bin/time', ['-f', '%M', '-o', 'peak', ...command], { cwd });
  return { ms: durationMs, megabytes: (Number(readFileSync(join(cwd, 'peak'), 'utf8')) * 1024) / 1e6 };
}

const typical = (runs) => ({
  ms: median(runs.map(({ ms }) => ms)),
  megabytes: median(runs.map(({ megabytes }) => megabytes)),
});

if (!(await isInstalled('/usr/bin/time', 'true'))) await install('time');
const peer = await findCloudInit();
const { images, image } = await sandbox();
const { schemaFile } = images.find(({ alias }) => alias === image);
const lint = [process.execPath, join(ROOT, 'dist/bootcheck.js'), 'lint', '--offline', '--schema', schemaFile];

// One run of each first, which compiles Python's byte code and warms the page cache.
const runs = { ours: [], theirs: [], oursAll: [] };
for (let round = -1; round < ROUNDS; round++) {
  const ours = await measure([...lint, files[0]]);
  const theirs = await measure([...peer, 'schema', '-c', files[0]]);
  const oursAll = await measure([...lint, ...files]);
  if (round >= 0) for (const [name, run] of Object.entries({ ours, theirs, oursAll })) runs[name].push(run);
}
const theirsAll = await measure([
  'sh',
  '-ec',
  'for file in config-*.yaml; do "$@" schema -c "$file"; done',
  'sh',
  ...peer,
]);

const version = (await execa(peer[0], [...peer.slice(1), '--version'])).stdout.split(' ').at(-1);
console.log(`| files | bootcheck lint | cloud-init ${version} schema -c | times faster |\n| --- | --- | --- | --- |`);
const cell = ({ ms, megabytes }) => `${(ms / 1000).toFixed(2)} s, ${Math.round(megabytes)} MB`;
for (const [count, ours, theirs] of [
  [1, typical(runs.ours), typical(runs.theirs)],
  [FILES, typical(runs.oursAll), theirsAll],
]) {
  console.log(`| ${count} | ${cell(ours)} | ${cell(theirs)} | ${(theirs.ms / ours.ms).toFixed(1)} |`);
}
printTarget('`lint` of one file over `cloud-init schema`', typical(runs.ours).ms / typical(runs.theirs).ms, 0.5);
