// A config's own proxy or DNS server leads a request round the server inside the guest.
import { hostTable, isServedAs, METADATA_HOSTS, type ServedHost } from '../../clouds/hosts.js';
import type { Evidence } from '../../observe/evidence.js';
import type { Plan } from '../../plan/plan.js';
import { type Finding, newFinding, type Subject } from '../../source/finding.js';
import { findMention } from '../mentions.js';
import { recordsIn, throughProxy } from './traffic.js';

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
}

/** A cloud's hosts also serve the public, so there a detour is a finding only if the run `hasFailed`. */
export function judgeDetours(
  { boots }: Evidence,
  { content }: Plan,
  hasFailed: boolean,
): { findings?: Finding[]; notes?: string[] } {
  if (!content) return {};
  const { cloud, mocks, userData } = content;
  const hosts = [...(mocks?.hosts ?? []), ...cloud.hosts].filter(({ name }) => !METADATA_HOSTS.includes(name));
  if (hosts.length === 0) return {};
  const all = boots.flatMap(({ facts }) => detoursIn(facts?.network, hosts));
  const [findings, notes]: [Finding[], string[]] = [[], []];
  const firsts = new Map(all.toReversed().map((one) => [one.host, one]));
  for (const { host, time, way } of [...firsts.values()].slice(-MAX_HOSTS)) {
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
    if (!isMocked && !hasFailed) notes.push(message);
    else findings.push(newFinding(isMocked ? 'mock-missing' : 'cloud-stand-in-gap', location, message, details));
  }
  return { findings, notes };
}

function detoursIn(network: string | undefined, hosts: readonly ServedHost[]): Detour[] {
  const isServed = (name: string): boolean => hosts.some((served) => isServedAs(served, name));
  const own = new Set(hostTable(hosts).map(({ address }) => address));
  /** By address, the name that last led to it. Many hosts may share one. */
  const names = new Map<string, string>();
  return recordsIn(network).flatMap((record): Detour[] => {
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
