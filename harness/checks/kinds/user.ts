import * as z from 'zod';
import { defineKind, flag, subject } from '../kind.js';
import { compare, compareText } from '../matching/match.js';
import { listMatcher, numberMatcher, textMatcher } from '../matching/matcher.js';
import { inspectFile, lookUp } from '../probes.js';

// The account that the harness adds for Multipass to log in with does not exist in the cloud.
const LOGIN_HOME = '/var/lib/bootcheck-login';

const account = z
  .object({
    uid: z.number(),
    gid: z.number(),
    group: z.string(),
    groups: z.array(z.string()),
    home: z.string(),
    shell: z.string(),
  })
  .nullable();

export const user = defineKind({
  keys: { user: subject(/^[^\s:/]+$/, 'the name of a user').describe('The name of a user.') },
  asserts: {
    exists: flag,
    uid: numberMatcher,
    gid: numberMatcher,
    group: textMatcher.describe('The primary group.'),
    groups: listMatcher,
    home: textMatcher,
    shell: textMatcher,
    authorized_keys: textMatcher.describe('The text of ~/.ssh/authorized_keys.'),
  },
  presence: 'exists',
  ask: ({ user, authorized_keys }) => [
    lookUp('user', user, account),
    inspectFile(`~${user}/.ssh/authorized_keys`, { read: authorized_keys !== undefined }),
  ],
  judge(check, [entry, keys]) {
    const found = entry?.home === LOGIN_HOME ? null : entry;
    if (check.exists === false) return found ? [{ message: `expected no such user, found uid ${found.uid}` }] : [];
    if (!found) return [{ message: 'there is no such user' }];
    return [
      ...(['uid', 'gid', 'group', 'groups', 'home', 'shell'] as const).flatMap((key) =>
        compare(key, found[key], check[key]),
      ),
      ...compareText('authorized_keys', keys.file?.content ?? { text: '', cut: false }, check.authorized_keys),
    ];
  },
});
