import * as z from 'zod';
import { defineKind, flag, subject } from '../kind.js';
import { compare } from '../matching/match.js';
import { listMatcher, numberMatcher } from '../matching/matcher.js';
import { lookUp } from '../probes.js';

const entry = z.object({ gid: z.number(), members: z.array(z.string()) }).nullable();

export const group = defineKind({
  keys: { group: subject(/^[^\s:/]+$/, 'the name of a group').describe('The name of a group.') },
  asserts: { exists: flag, gid: numberMatcher, members: listMatcher },
  presence: 'exists',
  ask: (check) => [lookUp('group', check.group, entry)],
  judge(check, [found]) {
    if (check.exists === false) return found ? [{ message: `expected no such group, found gid ${found.gid}` }] : [];
    if (!found) return [{ message: 'there is no such group' }];
    return [...compare('gid', found.gid, check.gid), ...compare('members', found.members, check.members)];
  },
});
