import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { machine } from 'node:os';
import { dirname, join } from 'node:path';
import { type Job, MINUTE, runClient, runTool } from './job.js';
import { schemaFile } from './layout.js';
import { type Release, titleOf } from './releases.js';
import { inBuild, SCHEMA_IN_GUEST } from './rootfs.js';

const SEED = '/var/lib/cloud/seed/nocloud-net';
const WARM_UP_GUEST = 'sandbox-warm-up';
const DHCP = 'version: 1\nconfig:\n  - {type: physical, name: eth0, subnets: [{type: dhcp}]}\n';

/** The daemon fills these in for each guest, which is how a plain `lxc launch` hands over its user-data. */
const TEMPLATES = {
  '/etc/hostname': '{{ instance.name }}\n',
  [`${SEED}/meta-data`]: `instance-id: {{ instance.name }}\nlocal-hostname: {{ instance.name }}\n${setting('meta-data')}`,
  [`${SEED}/user-data`]: setting('user-data', '#cloud-config\n{}\n'),
  [`${SEED}/vendor-data`]: setting('vendor-data'),
  [`${SEED}/network-config`]: setting('network-config', DHCP),
};

function setting(name: string, fallback = ''): string {
  const [current, old] = ['cloud-init', 'user'].map((prefix) => `config_get("${prefix}.${name}", "")`);
  return `{% if ${current} %}{{ ${current} }}{% elif ${old} %}{{ ${old} }}{% else %}${fallback}{% endif %}`;
}

export async function listAliases(job: Job): Promise<string[]> {
  const aliases: { name: string }[] = JSON.parse(await runClient(job, ['image', 'alias', 'list', '--format=json']));
  return aliases.map(({ name }) => name);
}

/** Packs the root file system, with its parent folder as scratch space, and imports it under the release's name. */
export async function importRootfs(job: Job, release: Release, root: string): Promise<void> {
  const options = { signal: job.signal, timeoutMs: 30 * MINUTE };
  const squashfs = join(root, '../rootfs.squashfs');
  const pack = ['mksquashfs', root, squashfs, '-comp', 'lz4', '-noappend', '-no-progress'];
  await runTool('pack the image', [...inBuild(job), ...pack], options);
  const metadata = await packMetadata(release, join(root, '../metadata'));

  if ((await listAliases(job)).includes(release.name)) await runClient(job, ['image', 'delete', release.name]);
  await runClient(job, ['image', 'import', metadata, squashfs, '--alias', release.name], options);
  const schema = schemaFile(job.dir, release.name);
  mkdirSync(dirname(schema), { recursive: true });
  copyFileSync(join(root, SCHEMA_IN_GUEST), schema);

  // The first guest of an image unpacks it into the pool. That wait belongs here, not in someone's run.
  const guest = `${WARM_UP_GUEST}-${Date.now()}`;
  await runClient(job, ['init', release.name, guest], { ...options, signal: undefined });
  await runClient(job, ['delete', guest], { signal: undefined });
}

async function packMetadata(release: Release, folder: string): Promise<string> {
  mkdirSync(join(folder, 'templates'), { recursive: true });
  const templates = Object.entries(TEMPLATES).map(([path, text], index) => {
    writeFileSync(join(folder, 'templates', `${index}.tpl`), text);
    return [path, { when: ['create', 'copy'], template: `${index}.tpl` }];
  });
  const metadata = {
    architecture: machine(),
    creation_date: Math.floor(Date.now() / 1000),
    properties: { description: titleOf(release), os: release.distribution, release: release.codename },
    templates: Object.fromEntries(templates),
  };
  writeFileSync(join(folder, 'metadata.yaml'), JSON.stringify(metadata));
  await runTool('pack the image', ['tar', '-C', folder, '-czf', `${folder}.tar.gz`, 'metadata.yaml', 'templates']);
  return `${folder}.tar.gz`;
}
