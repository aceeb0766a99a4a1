import type { Environment } from '../../host/settings.js';
import { MachineError, messageOf } from '../../source/errors.js';
import { PROXY_URL } from '../layout.js';
import { readAptConfig } from '../proxy/apt-config.js';
import { guestUrl, type Mirror, readUpstream } from '../proxy/mirrors.js';
import { keyringOf, type Release, TITLES, titleOf } from '../releases.js';

const COMPONENTS = { debian: 'main', ubuntu: 'main restricted universe multiverse' };

/** A host that uses a snapshot of the archive has these off, and its guests need the same. */
const INHERITED_SETTINGS = ['Acquire::Check-Valid-Until', 'Acquire::Check-Date'];

export interface GuestSources {
  /** In the deb822 format. */
  text: string;
  primary: string;
  security: string;
}

export async function guestAptConfig(env: Environment): Promise<string> {
  const host = await readAptConfig(env);
  const inherited = INHERITED_SETTINGS.map((name) => [name, host.get(name.toLowerCase())]);
  const settings = [['Acquire::http::Proxy', PROXY_URL], ['Acquire::Languages', 'none'], ...inherited];
  return settings.map(([name, value]) => (value ? `${name} "${value}";\n` : '')).join('');
}

/** The suites of this release that the host's mirrors carry. Fails if they cannot supply it. */
export async function guestSources(release: Release, env: Environment, signal?: AbortSignal): Promise<GuestSources> {
  const { distribution, codename } = release;
  const upstream = await readUpstream(env);
  const mirrors = upstream.mirrors.filter((mirror) => mirror.distribution === distribution);
  const primary = mirrors.find((mirror) => !mirror.security);
  if (!primary) {
    throw new MachineError(`apt's sources on this host name no http or https mirror of ${TITLES[distribution]}`, {
      fix: 'add one, or import an image with `bootcheck sandbox up --image FILE`',
    });
  }
  const security = mirrors.find((mirror) => mirror.security) ?? primary;

  const fetchMirror = (await import('../proxy/fetch-mirror.js')).mirrorFetcher(upstream);
  async function stanzaFor(mirror: Mirror, suite: string): Promise<string | undefined> {
    const response = await fetchMirror(mirror, `dists/${suite}/Release`, { method: 'GET', signal }).catch((error) => {
      signal?.throwIfAborted();
      throw new MachineError(`cannot reach the mirror ${mirror.url}: ${messageOf(error)}`, { cause: error });
    });
    await response.body.dump();
    if (response.statusCode === 404 && suite !== codename) return undefined;
    if (response.statusCode !== 200) {
      throw new MachineError(`${mirror.url} answered ${response.statusCode} for ${suite} (${titleOf(release)})`);
    }
    const where = `URIs: ${guestUrl(mirror)}\nSuites: ${suite}\nComponents: ${COMPONENTS[distribution]}`;
    return `Types: deb\n${where}\nSigned-By: ${keyringOf(distribution)}\n`;
  }

  const stanzas = await Promise.all([
    stanzaFor(primary, codename),
    stanzaFor(primary, `${codename}-updates`),
    stanzaFor(security, `${codename}-security`),
  ]);
  return { text: stanzas.filter(Boolean).join('\n'), primary: guestUrl(primary), security: guestUrl(security) };
}

/** Left alone, cloud-init would write sources that name its own choice of mirror. */
export function mirrorCloudConfig({ primary, security }: GuestSources): string {
  return `apt:
  preserve_sources_list: true
system_info:
  package_mirrors:
    - arches: [default]
      failsafe: ${JSON.stringify({ primary, security })}
`;
}
