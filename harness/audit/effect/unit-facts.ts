import * as z from 'zod';
import { guestSeconds } from '../../observe/facts.js';

/** What guest/probes/audit/audit_units.py says of a unit. */
export const unitSchema = z.object({
  name: z.string().max(300),
  /** With its aliases. */
  names: z.array(z.string()),
  type: z.string(),
  startsOnDemand: z.boolean(),
  /** When it was last started or reloaded. */
  loadedAt: guestSeconds,
  /** Its unit file, drop-ins and files of variables. */
  definition: z.array(z.string()),
  /** The paths in its command. */
  arguments: z.array(z.string()),
});
export type UnitFacts = z.output<typeof unitSchema>;
