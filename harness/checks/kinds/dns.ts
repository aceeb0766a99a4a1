import * as z from 'zod';
import { defineKind, flag, subject } from '../kind.js';
import { compare } from '../matching/match.js';
import { listMatcher } from '../matching/matcher.js';
import { lookUp } from '../probes.js';

const addresses = z.array(z.string()).nullable();

export const dns = defineKind({
  keys: {
    dns: subject(/^[^\s/:]+$/, 'a host name').describe(
      "A host name, resolved as the guest's programs would, to IPv4 and IPv6 addresses.",
    ),
  },
  asserts: { resolves: flag, addresses: listMatcher },
  presence: 'resolves',
  ask: (check) => [lookUp('host', check.dns, addresses)],
  judge(check, [found]) {
    if (check.resolves === false)
      return found ? [{ message: `expected it not to resolve, got ${found.join(', ')}` }] : [];
    if (!found) return [{ message: 'expected it to resolve, but there is no such name' }];
    return compare('addresses', found, check.addresses);
  },
});
