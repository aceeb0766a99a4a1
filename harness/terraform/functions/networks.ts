import ipaddr from 'ipaddr.js';
import { invalid } from '../faults.js';
import { asBigInt, asInteger, asText, mismatch } from '../values/expect.js';
import { bool, string, stringList, type Value } from '../values/value.js';
import { binary, type Functions, ternary, unary, variadic } from './function.js';

type Network = { first: bigint; prefix: number; bits: number };

const sizeOf = ({ prefix, bits }: Network): bigint => 1n << BigInt(bits - prefix);

function networkOf(value: Value, allowsBareAddress = false): Network {
  const [, address = '', length] = /^([^/]+)(?:\/(\d+))?$/.exec(asText(value)) ?? [];
  const isValid = ipaddr.IPv4.isValidFourPartDecimal(address) || ipaddr.IPv6.isValid(address);
  const bytes = isValid ? ipaddr.parse(address).toByteArray() : [];
  const bits = bytes.length * 8;
  const prefix = Number(length ?? bits);
  if (!isValid || prefix > bits || !(length || allowsBareAddress))
    throw mismatch('a network such as 10.0.0.0/16', value);
  const hostBits = BigInt(bits - prefix);
  return { first: (BigInt(`0x${Buffer.from(bytes).toString('hex')}`) >> hostBits) << hostBits, prefix, bits };
}

function addressText(address: bigint, bits: number): string {
  return ipaddr.fromByteArray([...Buffer.from(address.toString(16).padStart(bits / 4, '0'), 'hex')]).toString();
}

function narrowed(network: Network, newBits: Value): Network {
  const prefix = network.prefix + asInteger(newBits);
  if (prefix > network.bits || prefix < network.prefix)
    throw mismatch(`at most ${network.bits - network.prefix} more bits`, newBits);
  return { ...network, prefix };
}

function subnetText(outer: Network, inner: Network, offset: bigint): string {
  if (offset < 0n || offset + sizeOf(inner) > sizeOf(outer)) throw invalid('The network has no room for that subnet.');
  return `${addressText(outer.first + offset, outer.bits)}/${inner.prefix}`;
}

export const networkFunctions: Functions = {
  cidrcontains: binary((prefix, candidate) => {
    const [outer, inner] = [networkOf(prefix), networkOf(candidate, true)];
    if (outer.bits !== inner.bits) throw invalid('One is IPv4 and the other IPv6.');
    return bool(inner.first >= outer.first && inner.first + sizeOf(inner) <= outer.first + sizeOf(outer));
  }),
  cidrhost: binary((prefix, host) => {
    const network = networkOf(prefix);
    const offset = asBigInt(host) + (asBigInt(host) < 0n ? sizeOf(network) : 0n);
    if (offset < 0n || offset >= sizeOf(network)) throw mismatch('a host number that fits the network', host);
    return string(addressText(network.first + offset, network.bits));
  }),
  cidrnetmask: unary((prefix) => {
    const network = networkOf(prefix);
    if (network.bits !== 32) throw invalid('Only an IPv4 network has a netmask.');
    return string(addressText((1n << 32n) - sizeOf(network), 32));
  }),
  cidrsubnet: ternary((prefix, newBits, index) => {
    const inner = narrowed(networkOf(prefix), newBits);
    return string(subnetText(networkOf(prefix), inner, asBigInt(index) * sizeOf(inner)));
  }),
  cidrsubnets: variadic(1, ([prefix, ...widths]) => {
    const outer = networkOf(prefix as Value);
    let used = 0n;
    return stringList(
      widths.map((newBits) => {
        if (asInteger(newBits) < 1) throw mismatch('at least 1 more bit', newBits);
        const inner = narrowed(outer, newBits);
        const size = sizeOf(inner);
        used = ((used + size - 1n) / size) * size + size;
        return subnetText(outer, inner, used - size);
      }),
    );
  }),
};
