import { resolve } from 'node:path';
import * as z from 'zod';
import { type GuestRecord, readRecords } from '../drivers/ownership/records.js';
import { type BootOptions, type HostOptions, settingsOf } from '../plan/options.js';
import type { Plan } from '../plan/plan.js';
import { UsageError } from '../source/errors.js';
import { nearest } from '../source/nearest.js';
import { CLOUD_NAMES } from '../source/payload.js';

/** What a kept guest's record holds, so that its scenario can be rendered again as it was. */
const keptSchema = z.object({
  scenario: z.string(),
  variant: z.string().optional(),
  path: z.string().optional(),
  options: z.object({
    variables: z
      .array(z.union([z.object({ name: z.string(), value: z.string() }), z.object({ file: z.string() })]))
      .optional(),
    values: z.record(z.string(), z.string()).optional(),
    resource: z.string().optional(),
    plan: z.string().optional(),
    image: z.string().optional(),
    cloud: z.enum(CLOUD_NAMES).optional(),
  }),
  guest: z.object({
    image: z.string(),
    os: z.string().optional(),
    arch: z.string().optional(),
    cloud_init: z.string().optional(),
    datasource: z.string().optional(),
  }),
});
export type Kept = z.output<typeof keptSchema>;

export interface KeptGuest {
  record: GuestRecord;
  kept: Kept;
}

export function keptGuestOf(plan: Plan, guest: Kept['guest'], options: BootOptions): Kept {
  return keptSchema.parse({
    scenario: plan.name,
    variant: plan.variant,
    path: plan.scenario.path,
    options: {
      ...options,
      variables: options.variables?.map((given) => ('file' in given ? { file: resolve(given.file) } : given)),
      plan: options.plan && resolve(options.plan),
    },
    guest,
  });
}

/** Oldest first. */
export async function keptGuests(options: HostOptions): Promise<KeptGuest[]> {
  return (await readRecords(settingsOf(options).stateDir)).flatMap((record) => {
    const kept = keptSchema.safeParse(record.kept).data;
    return kept ? [{ record, kept }] : [];
  });
}

/** The kept guest with this name, or the newest of this scenario, or with no name the newest of all. */
export async function findKeptGuest(name: string | undefined, options: HostOptions): Promise<KeptGuest> {
  const guests = await keptGuests(options);
  const namesOf = ({ record, kept }: KeptGuest): string[] => [record.name, kept.scenario];
  const found = guests.findLast(
    (guest) => name === undefined || namesOf(guest).includes(name) || guest.kept.path === resolve(name),
  );
  if (found) return found;
  if (name === undefined || guests.length === 0) {
    throw new UsageError('no guest is kept', { fix: 'keep one with: bootcheck run TARGET --keep always' });
  }
  const meant = nearest(name, guests.flatMap(namesOf));
  throw new UsageError(`no kept guest is named "${name}"${meant ? `; did you mean "${meant}"?` : ''}`, {
    fix: 'see them with: bootcheck list',
  });
}
