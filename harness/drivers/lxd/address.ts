import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import type { LxdClient } from './client.js';

const networkSchema = z.object({
  network: z
    .record(
      z.string(),
      z.object({ host_name: z.string(), addresses: z.array(z.object({ address: z.string() })).nullable() }),
    )
    .nullable(),
});

export async function findAddress(client: LxdClient, name: string, signal?: AbortSignal): Promise<string | undefined> {
  if (client.backend.sandbox) return undefined;
  const { network } = networkSchema.parse(await client.query(`/1.0/instances/${name}/state`, { signal }));
  // A bridge inside the guest, such as Docker's, has no host_name, and may share the network of one on this host.
  return Object.values(network ?? {})
    .filter(({ host_name }) => host_name)
    .flatMap(({ addresses }) => addresses ?? [])
    .find(({ address }) => isOnHostNetwork(address))?.address;
}

function isOnHostNetwork(address: string): boolean {
  if (!ipaddr.IPv4.isValid(address)) return false;
  return Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ family, internal }) => family === 'IPv4' && !internal)
    .some(({ cidr }) => cidr && ipaddr.IPv4.parse(address).match(ipaddr.IPv4.parseCIDR(cidr)));
}
