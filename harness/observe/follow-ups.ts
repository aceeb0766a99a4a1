// Questions that only a boot with a fault needs, so that a sound one takes one round trip.

import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import { listPrograms } from '../checks/probes.js';
import type { Thing } from '../distros/contents.js';
import { PACKAGE_MANAGERS } from '../distros/distros.js';
import type { GuestHandle } from '../drivers/guest-handle.js';
import { askOne } from './ask-one.js';

const complaintsSchema = z.array(z.object({ path: z.string(), message: z.string() }));
export type SchemaComplaint = z.output<typeof complaintsSchema>[number];

const mirrorSchema = z.object({
  /** Null where the image has no mirror that the user-data leaves alone. */
  reachable: z.boolean().nullable(),
  said: z.string(),
  /** For each package that was not found, the nearest that exists. */
  nearest: z.record(z.string(), z.string()),
  /** Those that the guest's whole archive lacks, and whose names another archive might have. */
  unlisted: z.array(z.string()).optional(),
});
export type MirrorAnswer = z.output<typeof mirrorSchema>;

/** What the judge would like to know. Its verdict stands without the answers, only less exact. */
export interface FollowUps {
  complaints?: boolean;
  mirror?: { ownHosts: string[]; packages: string[] };
  things?: Thing[];
  programs?: boolean;
}

export interface FollowUpAnswers {
  /** What the guest's own schema has against the config. */
  complaints?: SchemaComplaint[];
  mirror?: MirrorAnswer;
  /** Those of `things` that the guest does not have, each as its kind, a space and its name. */
  absent?: string[];
  /** All that the guest has. */
  programs?: string[];
}

export async function followUp(
  guest: GuestHandle,
  { complaints, mirror, things, programs }: FollowUps,
  signal: AbortSignal,
): Promise<FollowUpAnswers> {
  const ask = async <T>(question: Question<T>): Promise<T | undefined> => (await askOne(guest, question, signal)).value;
  const tools = PACKAGE_MANAGERS.map((manager) => manager.mirror);
  const answers = {
    complaints: complaints ? await ask({ probe: 'boot_schema', args: {}, answer: complaintsSchema }) : undefined,
    mirror:
      mirror &&
      (await ask({ probe: 'boot_mirror', imports: ['boot_system'], args: { ...mirror, tools }, answer: mirrorSchema })),
    absent:
      things &&
      (await ask({ probe: 'boot_absent', imports: ['boot_system'], args: { things }, answer: z.array(z.string()) })),
    programs: programs ? await ask(listPrograms()) : undefined,
  };
  signal.throwIfAborted();
  return answers;
}
