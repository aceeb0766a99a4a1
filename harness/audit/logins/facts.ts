// What guest/probes/audit/audit_logins.py saw.
import * as z from 'zod';
import { knockSchema } from '../../checks/probes.js';
import { clip } from '../../source/excerpts.js';

const loginSchema = z.object({
  account: z.string().max(100),
  home: z.string().max(4096),
  shell: z.string().max(4096),
  keys: z.array(z.object({ key: z.string(), isValid: z.boolean(), isAccepted: z.boolean() })),
  /** sshd takes a good key that is put beside them. */
  takesKeys: z.boolean(),
  ranCommand: z.boolean(),
  /** On purpose, it has no shell of its own or needs a second factor. */
  isConfined: z.boolean(),
  asksMore: z.boolean(),
  sudo: z.object({ rules: z.string().transform(clip), mayDoAll: z.boolean(), works: z.boolean() }),
  /** What sshd and the session said. */
  said: z.array(z.string().transform(clip)),
  hasPassword: z.boolean(),
  mustChangePassword: z.boolean(),
});
export type Login = z.output<typeof loginSchema>;

export const loginFactsSchema = z.object({
  admin: z.string().nullable(),
  logins: z.array(loginSchema),
  untried: z.array(z.string()),
  /** sshd's answer depends on the client's address. */
  goesByAddress: z.boolean(),
  ports: z.array(knockSchema),
  whyNoPorts: z.string().optional(),
});
export type LoginFacts = z.output<typeof loginFactsSchema>;
