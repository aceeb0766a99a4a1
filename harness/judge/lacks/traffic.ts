// Reads what guest/watch_network.py noted: each time that a host was asked for, and whether it was there.
import { BlockList, isIPv4 } from 'node:net';
import * as z from 'zod';
import { guestSeconds } from '../../observe/facts.js';
import type { History } from '../history/history.js';

const NO_SUCH_NAME = 3;
const NAME = z.string().regex(/^[\w.:-]{1,253}$/);
const PRIVATE_NAME = /\.(internal|local|lan|corp|home|intranet|private|consul)$|\.(privatelink|internal)\./;
/** What a proxy answers when it may not, or cannot, go there. */
const PROXY_REFUSALS = [403, 407, 502, 503, 504];
/** A connection that was begun later than this before the end may still be answered. */
const SECONDS_TO_ANSWER = 0.001;

const byStandIn = z.boolean().optional();
const address = { address: NAME, port: z.int(), byStandIn, time: guestSeconds };
const recordSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('query'), name: NAME, isLocal: z.boolean(), byStandIn, time: guestSeconds }),
  z.object({
    event: z.literal('answer'),
    name: NAME,
    code: z.int(),
    addresses: z.array(NAME),
    isLocal: z.boolean(),
    byStandIn,
    time: guestSeconds,
  }),
  z.object({ event: z.enum(['connect', 'reply']), ...address }),
  z.object({
    event: z.literal('proxied'),
    target: z.string().max(400),
    status: z.int(),
    byStandIn,
    time: guestSeconds,
  }),
]);
export type Noted = z.output<typeof recordSchema>;

/** One time that something in the guest asked for a host. */
export interface Attempt {
  /** A name, or an address that no name led to. */
  host: string;
  port?: number;
  url?: string;
  time: number;
  /** The guest could not get there, though a machine in the cloud might. */
  isLacked: boolean;
  isReached: boolean;
  /** It only asked for the host's address. */
  isLookUp?: boolean;
}

const OWN_NETWORKS = new BlockList();
OWN_NETWORKS.addSubnet('fe80::', 10, 'ipv6');
// The probes from outside come from here.
OWN_NETWORKS.addSubnet('198.51.100.0', 24);

export function attemptsIn({ facts, since, now, isIsolated, servedHosts = [] }: History): Attempt[] {
  const records = recordsIn(facts?.network);
  const byName = new Map<string, Noted[]>();
  const names = new Map<string, string>();
  const replied = new Set<string>();
  for (const record of records) {
    if (record.event === 'reply') replied.add(record.address).add(`${record.address} ${record.port}`);
    if (record.event !== 'query' && record.event !== 'answer') continue;
    if (!byName.has(record.name)) byName.set(record.name, []);
    byName.get(record.name)?.push(record);
    for (const one of record.event === 'answer' ? record.addresses : []) names.set(one, record.name);
  }
  const lacked = new Set([...byName].flatMap(([name, own]) => (isNameLacked(name, own, isIsolated) ? name : [])));
  const reached = new Set([...names].flatMap(([one, name]) => (replied.has(one) ? name : [])));
  // A name that fails is tried again under each domain of the search list.
  const isRetry = (name: string): boolean =>
    Array.from(name.matchAll(/\./g), ({ index }) => name.slice(0, index)).some(
      (start) => byName.has(start) && start.includes('.'),
    );
  const isOwn = (host: string): boolean =>
    host.split('.')[0] === facts?.hostname?.toLowerCase().split('.')[0] ||
    servedHosts.some((served) => (served.startsWith('.') ? host.endsWith(served) : host === served));

  const attempts = records.flatMap((record): Attempt[] => {
    const { time } = record;
    if (record.event === 'query') {
      const host = record.name;
      return isRetry(host)
        ? []
        : [{ host, time, isLacked: lacked.has(host), isReached: reached.has(host), isLookUp: true }];
    }
    if (record.event === 'proxied') return throughProxy(record);
    if (record.event !== 'connect' || OWN_NETWORKS.check(record.address, isIPv4(record.address) ? 'ipv4' : 'ipv6'))
      return [];
    const { port } = record;
    const host = names.get(record.address) ?? record.address;
    const isReached = reached.has(host) || replied.has(`${record.address} ${port}`);
    return [{ host, port, time, isReached, isLacked: !isReached && time < now - SECONDS_TO_ANSWER }];
  });
  return attempts.filter(({ host, time }) => time >= since && !isOwn(host));
}

/** A resolver that works, and says that a public name does not exist, says so in the cloud too. */
function isNameLacked(name: string, records: readonly Noted[], isIsolated = false): boolean {
  const answers = records.filter((record) => record.event === 'answer');
  if (!name.includes('.') || answers.some(({ code }) => code === 0)) return false;
  const hasLeft = records.some((record) => record.event === 'query' && !record.isLocal);
  if (!hasLeft && answers.length === 0) return false;
  return isIsolated || PRIVATE_NAME.test(name) || (hasLeft && !answers.some(({ code }) => code === NO_SUCH_NAME));
}

export function throughProxy({ target, status, time }: Extract<Noted, { event: 'proxied' }>): Attempt[] {
  const isTunnel = !target.startsWith('http://');
  if (!URL.canParse(isTunnel ? `https://${target}` : target)) return [];
  const { hostname: host, port } = new URL(isTunnel ? `https://${target}` : target);
  const isLacked = PROXY_REFUSALS.includes(status);
  return [
    { host, port: Number(port) || undefined, url: isTunnel ? undefined : target, time, isLacked, isReached: !isLacked },
  ];
}

export function recordsIn(network = ''): Noted[] {
  return network.split('\n').flatMap((line) => parse(line) ?? []);
}

function parse(line: string): Noted | undefined {
  try {
    return line ? recordSchema.parse(JSON.parse(line)) : undefined;
  } catch {
    return undefined;
  }
}
