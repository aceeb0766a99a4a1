// Can people get in?
import * as z from 'zod';
import { sourcesFor } from '../../judge/reach.js';
import { defineAudit } from '../audit.js';
import { type Login, loginFactsSchema } from './facts.js';
import { findRemoval, unreachable } from './ports.js';
import { refusal } from './refusals.js';
import { sudoFailure } from './sudo.js';

export const logins = defineAudit({
  question: 'whether people can log in',
  look: 'audit_logins.log_in',
  args: ({ cloud, userData }) => ({ admin: cloud.adminUser, sources: sourcesFor(userData) }),
  /** A text says why there is no sshd to ask. */
  answer: z.union([loginFactsSchema, z.string()]),
  judge(facts, machine) {
    if (typeof facts === 'string') {
      const findings = findRemoval(machine);
      return { findings, unchecked: findings.length > 0 ? [] : [`logins, since ${facts}`] };
    }
    const isUnsure = ({ takesKeys }: Login): boolean => facts.goesByAddress && !takesKeys;
    const unchecked = [
      ...facts.logins
        .filter(isUnsure)
        .map(({ account }) => `the login of ${account}, which depends on the client's address`),
      ...(facts.untried.length > 0 ? [`the logins of ${facts.untried.length} more accounts`] : []),
      ...(facts.whyNoPorts ? [`whether sshd can be reached, since ${facts.whyNoPorts}`] : []),
    ];
    const tried = facts.logins.filter((login) => !isUnsure(login));
    const findings = tried.flatMap((login) => [
      ...refusal(login, facts, machine),
      ...sudoFailure(login, facts, machine),
    ]);
    return { findings: [...findings, ...unreachable(facts, machine)], unchecked };
  },
});
