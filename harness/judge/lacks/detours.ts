// A config's own proxy or DNS server leads a request round the server inside the guest.
import { hostTable, isServedAs, METADATA_HOSTS, type ServedHost } from '../../clouds/hosts.js';
import type { Evidence } from '../../observe/evidence.js';
import type { Plan } from '../../plan/plan.js';
import { type Finding, newFinding, type Subject } from '../../source/finding.js';
import { findMention } from '../mentions.js';
import { type Noted, recordsIn, throughProxy } from './traffic.js';

const MAX_HOSTS = 10;
const WAYS = {
  proxy: { name: 'a proxy', sign: /proxy/i, fix: "add the host to the config's `no_proxy`" },
  dns: {
    name: 'another DNS server',
    sign: /nameserver|resolv\.conf|\bresolver\b|--dns/,
    fix: "let it ask the guest's own resolver",
  },
};

interface Detour {
  host: string;
  time: number;
  way: keyof typeof WAYS;
  /** It got no further than asking for the address. */
  isLookUp?: boolean;
}

/** A cloud's hosts also serve the public, and a look-up may be tried again, so those are findings only if the run `hasFailed`. */
export function judgeDetours(
  { boots }: Evidence,
  { content }: Plan,
  hasFailed: boolean,
): { findings?: Finding[]; notes?: string[] } {
  if (!content) return {};
  const { cloud, mocks, userData } = content;
  const hosts = [...(mocks?.hosts ?? []), ...cloud.hosts].filter(({ name }) => !METADATA_HOSTS.includes(name));
  if (hosts.length === 0) return {};
  const all = boots
    .map(({ facts }) => recordsIn(facts?.network))
    .flatMap((records) => [...detoursIn(records, hosts), ...vainLookUps(records, hosts)]);
  const [findings, notes]: [Finding[], string[]] = [[], []];
  const firsts = new Map(all.toReversed().map((one) => [one.host, one]));
  for (const { host, time, way, isLookUp } of [...firsts.values()].slice(-MAX_HOSTS)) {
    const isMocked = mocks?.hosts.some((served) => isServedAs(served, host));
    const { name, sign, fix } = WAYS[way];
    const message = `${name} led a request for ${host} past ${isMocked ? 'its mock' : 'the stand-in'}, towards the real host`;
    const subject: Subject = { kind: 'request', text: host, during: [time, time] };
    const location = findMention(userData, sign) ?? userData.payload.origin;
    const details = {
      subject,
      fault: 'machine',
      fix: `${fix}, or mock the program under \`mocks.commands\``,
    } as const;
    if ((!isMocked || isLookUp) && !hasFailed) notes.push(message);
    else findings.push(newFinding(isMocked ? 'mock-missing' : 'cloud-stand-in-gap', location, message, details));
  }
  return { findings, notes };
}

function detoursIn(records: readonly Noted[], hosts: readonly ServedHost[]): Detour[] {
  const isServed = (name: string): boolean => hosts.some((served) => isServedAs(served, name));
  const own = new Set(hostTable(hosts).map(({ address }) => address));
  /** By address, the name that last led to it. Many hosts may share one. */
  const names = new Map<string, string>();
  return records.flatMap((record): Detour[] => {
    const { time } = record;
    if (record.event === 'answer') for (const address of record.addresses) names.set(address, record.name);
    if (record.event === 'proxied' && !record.byStandIn)
      return throughProxy(record).flatMap(({ host }) => (isServed(host) ? { host, time, way: 'proxy' } : []));
    if (record.event !== 'connect' || own.has(record.address)) return [];
    // That answer was to the stand-in's own question.
    if (record.byStandIn) names.delete(record.address);
    const host = names.get(record.address) ?? '';
    const isServedPort = hosts.some((served) => isServedAs(served, host) && served.ports.includes(record.port));
    return isServedPort ? [{ host, time, way: 'dns' }] : [];
  });
}

/** The served names that the guest went on to ask another server for, and got no address. */
function vainLookUps(records: readonly Noted[], hosts: readonly ServedHost[]): Detour[] {
  const open = new Map<string, number>();
  for (const record of records) {
    if (record.event === 'answer' && (record.code === 0 || record.byStandIn)) open.delete(record.name);
    if (record.event === 'query' && !record.isLocal && !record.byStandIn && !open.has(record.name))
      open.set(record.name, record.time);
  }
  return [...open]
    .filter(([host]) => hosts.some((served) => isServedAs(served, host)))
    .map(([host, time]) => ({ host, time, way: 'dns', isLookUp: true }));
}
