import * as z from 'zod';
import { listening } from '../evidence.js';
import { CannotTell, defineKind, type Failure, flag, origin, sourcesOf } from '../kind.js';
import { compare } from '../matching/match.js';
import { listMatcher } from '../matching/matcher.js';
import { knock, listSockets, type Socket } from '../probes.js';

const EXPECTED = 'expected a port from 1 to 65535; for UDP add "protocol: udp"';

function isPort(value: number | string): boolean {
  return `${value}`.includes('${') || (/^[1-9]\d*$/.test(`${value}`) && Number(value) <= 65_535);
}

/** From outside, a port that is to listen is to be reached. */
function reachOf({
  reachable,
  listening,
  from,
}: {
  reachable?: boolean;
  listening?: boolean;
  from?: string;
}): boolean | undefined {
  return reachable ?? (sourcesOf(from) && listening);
}

function wrongReach(
  { failure, isFiltered }: { failure: string | null; isFiltered: boolean },
  bound: Socket[],
): Failure {
  const evidence = bound.length > 0 ? listening(bound) : undefined;
  if (!failure) return { message: 'expected no way in from outside, but a connection got through', evidence };
  const why = isFiltered
    ? 'the firewall shuts it out'
    : bound.length > 0
      ? 'it is bound to another address'
      : 'nothing listens there';
  return { message: `expected it to be reachable from outside, but ${why}`, evidence };
}

export const port = defineKind({
  keys: {
    port: z
      .union([z.number(), z.string()], { error: EXPECTED })
      .refine(isPort, EXPECTED)
      .describe('A port number, on IPv4 or IPv6.'),
    protocol: z.enum(['tcp', 'udp']).optional(),
    from: origin.optional(),
  },
  asserts: {
    listening: flag,
    reachable: flag.describe(
      'Whether a TCP connection from outside gets through. With `from`, `listening` means the same.',
    ),
    address: listMatcher.describe('The addresses that it is bound to.'),
    process: listMatcher.describe('The programs that hold it.'),
  },
  presence: 'listening',
  label: ({ port, protocol, from }) => `${port}${protocol === 'udp' ? '/udp' : ''}${from ? ` from ${from}` : ''}`,
  ask: (check) =>
    [
      listSockets(),
      ...(reachOf(check) === undefined ? [] : [knock(Number(check.port), sourcesOf(check.from) ?? [])]),
    ] as const,
  judge({ port, protocol = 'tcp', ...check }, [sockets, knocked]) {
    const bound = sockets.filter((socket) => socket.protocol === protocol && socket.port === Number(port));
    if (knocked && protocol === 'udp') throw new CannotTell('only a TCP port can be tried from outside');
    if (knocked && reachOf(check) === Boolean(knocked.failure)) return [wrongReach(knocked, bound)];
    if (check.reachable === false && check.listening === undefined && !check.address && !check.process) return [];
    if (check.listening === false && sourcesOf(check.from)) return [];
    if (check.listening === false)
      return bound.length > 0 ? [{ message: 'expected nothing to listen there', evidence: listening(bound) }] : [];
    if (bound.length === 0)
      return [{ message: 'expected something to listen there, but nothing does', evidence: listening(sockets) }];
    return [
      ...compare('address', [...new Set(bound.map((socket) => socket.address))], check.address),
      ...compare('process', [...new Set(bound.flatMap((socket) => socket.names))], check.process),
    ];
  },
});
