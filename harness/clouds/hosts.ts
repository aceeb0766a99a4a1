// The one table of the hosts that are served inside a guest, for a cloud's services and for mocks alike.
import { isIPv4 } from 'node:net';

/** The first two are the clouds' own. The others are reserved for documentation, so they lead nowhere else. */
export const ADDRESSES = {
  imds: '169.254.169.254',
  wireserver: '168.63.129.16',
  services: '198.51.100.44',
  resolver: '198.51.100.53',
};
export const METADATA_HOSTS = [ADDRESSES.imds, ADDRESSES.wireserver, 'fd00:ec2::254'];

/** Each mocked host gets an address of its own, from here on. */
const FIRST_MOCKED = 100;
/** Limit: mocked hosts. */
export const MAX_MOCKED_HOSTS = 100;

export interface ServedHost {
  /** An IPv4 address, or a name in lower case. A `*` in it stands for anything, dots too. */
  name: string;
  /** For HTTP and HTTPS. */
  ports: number[];
  /** The service of guest/standin/services.py that answers. What carries the machine's own token or key never goes further. */
  service?: string;
  /** A regular expression for those of the names that exist, if not all do. The others are logged as `no-SERVICE`. */
  exists?: string;
  /** Names that it is known to match, though the user-data may not spell them out. */
  known?: string[];
}

/** A row as guest/standin/server/hosts.py reads it. */
export interface HostRow extends Omit<ServedHost, 'known'> {
  address: string;
  domain: string;
}

export const IMDS_HOST: ServedHost = { name: ADDRESSES.imds, ports: [80], service: 'imds' };
export const WIRESERVER_HOST: ServedHost = { name: ADDRESSES.wireserver, ports: [80], service: 'wireserver' };

/** The first row that matches a name gives its address, so a mock comes before a service, and a name before a pattern. */
export function hostTable(hosts: readonly ServedHost[]): HostRow[] {
  const rank = ({ name, service }: ServedHost): number => (service ? 2 : name.includes('*') ? 1 : 0);
  return hosts
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ known: _known, ...host }, index) => {
      const shared = host.service ? ADDRESSES.services : `198.51.100.${FIRST_MOCKED + index}`;
      return { ...host, address: isIPv4(host.name) ? host.name : shared, domain: domainOf(host.name) };
    });
}

/** The longest domain that holds all that a name matches. */
export function domainOf(name: string): string {
  return name.replace(/^.*\*[^.]*\.?/, '');
}

export function isServedAs({ name }: Pick<ServedHost, 'name'>, host: string): boolean {
  return new RegExp(`^${name.replaceAll('.', '\\.').replaceAll('*', '.*')}$`).test(host);
}

/** The names that are worth a line in /etc/hosts: those of the table, and those in `text` that its patterns match. */
export function namesIn(hosts: readonly ServedHost[], text: string): string[] {
  const written = [...new Set(text.toLowerCase().match(/(?<=\/\/)[\w.-]{1,253}(?![\w.${-])/g))];
  const names = hosts.flatMap(({ name, known = [] }) =>
    name.includes('*') ? [...known, ...written.filter((each) => isServedAs({ name }, each))] : name,
  );
  return [...new Set(names)].filter((name) => !isIPv4(name));
}

/** For `no_proxy`. */
export function localNames(hosts: readonly ServedHost[]): string[] {
  return [...new Set(hosts.map(({ name }) => (name.includes('*') ? `.${domainOf(name)}` : name)))];
}
