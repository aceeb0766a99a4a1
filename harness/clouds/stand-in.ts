// The stand-in listens in a network namespace of its own inside the guest, behind veth-bootcheck. So ports 80 and 443
// stay free for the config, and the guest's own firewall and `disable_ec2_metadata` apply to it.
import { readdirSync } from 'node:fs';
import { isIPv4 } from 'node:net';
import { guestFile } from '../agent/guest-files.js';
import { cloudInitSetting, GUEST_HOME, hookFiles, type Overlay, type OverlayFile } from '../agent/overlay.js';
import { packageFile } from '../host/package-files.js';
import { sha256 } from '../source/sha256.js';
import { allText } from '../userdata/all-text.js';
import type { UserData } from '../userdata/model.js';
import { ADDRESSES, type HostRow, hostTable, localNames, METADATA_HOSTS, namesIn, type ServedHost } from './hosts.js';

export const STAND_IN_HOME = `${GUEST_HOME}/standin`;

const [GUARD, SERVER] = ['bootcheck-cloud-guard.service', 'bootcheck-cloud.service'];
const EC2_SETTING = `datasource: {Ec2: {metadata_urls: ['http://${ADDRESSES.imds}']}}\n`;

/** A link to the guest's own bundle, wherever its distribution keeps that. */
const BUNDLE = `${GUEST_HOME}/ca-bundle.crt`;
/** The throwaway CA alone. */
const OWN_CA = `${GUEST_HOME}/ca.crt`;
/** For the clients that bring their own list of CAs. Only Node.js adds to its list; the others replace theirs. */
const TRUST_VARIABLES = {
  SSL_CERT_FILE: BUNDLE,
  REQUESTS_CA_BUNDLE: BUNDLE,
  NODE_EXTRA_CA_CERTS: OWN_CA,
  AWS_CA_BUNDLE: BUNDLE,
};
const ADDS_CA = /^[^#\n]{0,200}?(\bca[-_]certs["']?:|\bupdate-ca-(certificates|trust)\b)/m;

export interface StandIn {
  datasource: 'Azure' | 'Ec2';
  /** What cloud-init should read from the firmware, by dmidecode's names. Missing where the firmware has it. */
  dmi?: Record<string, string>;
  /** What guest/standin/services.py serves. */
  settings: object;
}

/** What makes cloud-init take the guest for a machine of this cloud. `serverOverlay` serves the cloud's hosts. */
export function standInFiles({ datasource, dmi, settings }: StandIn): OverlayFile[] {
  return [
    { path: `${STAND_IN_HOME}/settings.json`, content: JSON.stringify(settings), mode: 0o600, late: true },
    ...(dmi ? [{ path: `${STAND_IN_HOME}/dmi.json`, content: JSON.stringify(dmi) }, ...hookFiles('dmi')] : []),
    ...hookFiles('early_network'),
    cloudInitSetting('datasource', `${dmi ? `datasource_list: [ ${datasource} ]\n` : ''}${EC2_SETTING}`),
  ];
}

/** The server, resolver and CA for these hosts. `text` is the user-data, in which names are looked for. */
export function serverOverlay(hosts: readonly ServedHost[], text: string): Overlay {
  const rows = hostTable(hosts);
  const domainsOf = (some: HostRow[]): string[] => [...new Set(some.map(({ domain }) => domain))];
  const routed = domainsOf(rows.filter(({ name }) => !isIPv4(name)));
  const trusted = domainsOf(rows.filter(isSecure));
  // On Azure the wireserver is also the DNS server.
  const resolver = rows.find(({ service }) => service === 'wireserver')?.address ?? ADDRESSES.resolver;
  // For a config that sets a proxy and no exceptions. If it sends the metadata service there, it fails in the cloud too.
  const direct = localNames(hosts.filter(({ name }) => !METADATA_HOSTS.includes(name))).join(',');
  const hasProxy = direct !== '' && /_proxy\b|--proxy\b/i.test(text) && !/no_proxy/i.test(text);
  const variables = { ...TRUST_VARIABLES, ...(hasProxy && { no_proxy: direct, NO_PROXY: direct }) };
  const table = {
    hosts: rows,
    resolver,
    trusted,
    pinned: namesIn(hosts, text),
    bundle: BUNDLE,
    ownCa: OWN_CA,
    variables,
  };
  const isCloudlike = rows.some(({ address }) => METADATA_HOSTS.includes(address));
  const barred = isCloudlike ? [...METADATA_HOSTS, ADDRESSES.services] : [];

  const files: OverlayFile[] = [
    ...packedFiles(STAND_IN_HOME, 'standin'),
    { path: `${STAND_IN_HOME}/hosts.json`, content: JSON.stringify(table), late: true },
    { path: `/etc/systemd/system/${SERVER}`, content: guestFile(`units/${SERVER}`) },
    {
      path: `/etc/systemd/system/${GUARD}`,
      content: `${guestFile(`units/${GUARD}`)}Environment="BARRED=${barred.join(' ')}"\n`,
    },
    // Not cloud-init's own unit: a config may disable cloud-init and reboot.
    {
      path: '/etc/systemd/system/sysinit.target.d/bootcheck-cloud.conf',
      content: `[Unit]\nWants=${GUARD} ${SERVER}\n`,
    },
  ];
  const notes: string[] = [];
  if (routed.length > 0) {
    // The guard hands this to systemd-resolved. Other servers would know the real hosts, so the stand-in asks those itself.
    const content = `[Resolve]\nDNS=\nDNS=${resolver}\nDomains=${routed.map((domain) => `~${domain}`).join(' ')}\n`;
    files.push({ path: `${GUEST_HOME}/served-names.conf`, content });
    notes.push(`systemd-resolved and /etc/hosts led ${routed.join(', ')} to a server inside the guest`);
  }
  if (trusted.length > 0) {
    const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
    const content = `[Manager]\nDefaultEnvironment=${settings.join(' ')}\n`;
    files.push({ path: '/etc/systemd/system.conf.d/bootcheck-ca.conf', content });
    notes.push(
      `the guest trusted a throwaway CA for the served hosts, also by ${Object.keys(TRUST_VARIABLES).join(', ')}`,
    );
    if (hasProxy) notes.push('no_proxy kept the served hosts from a proxy of the config');
  }
  return { files, notes };
}

/** A note if the trust variables also made clients trust a CA that the config adds to the guest's bundle. */
export function uncheckedTrust(hosts: readonly ServedHost[], userData: UserData): string[] {
  if (!hosts.some(isSecure) || !ADDS_CA.test(allText(userData))) return [];
  return [
    "not checked: whether clients with their own list of CAs, such as Python's certifi, trust the CA that the config adds",
  ];
}

function isSecure({ ports }: Pick<ServedHost, 'ports'>): boolean {
  return ports.some((port) => port !== 80);
}

/** A Python package of harness/guest/ as one file, with guest/run_packed.py to run it. */
function packedFiles(folder: string, name: string): OverlayFile[] {
  const paths = readdirSync(packageFile('harness', 'guest', name), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.py'))
    .map((path) => `${name}/${path}`);
  const sources = Object.fromEntries(paths.map((path) => [path, guestFile(path)]));
  return [
    { path: `${folder}/modules.json`, content: JSON.stringify(sources) },
    { path: `${folder}/run_packed.py`, content: guestFile('run_packed.py') },
  ];
}

/** Always the same for one seed. */
export function uuidOf(seed: string): string {
  return sha256(seed)
    .slice(0, 30)
    .replace(/(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
}
