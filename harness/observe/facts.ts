import * as z from 'zod';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? undefined);

/** Seconds by the guest's clock. Sums of larger ones would not be finite. */
export const guestSeconds = z.number().min(-1e12).max(1e12);

const failedUnitSchema = z.object({
  name: z.string(),
  /** `recovered` failed and has stayed up since. `ended` exited well, though it is meant to run. */
  state: z.enum(['failed', 'restarting', 'unfinished', 'recovered', 'ended']),
  failedAt: guestSeconds,
  /** When its unit file came to be, or 0. */
  installedAt: guestSeconds,
  journal: z.string(),
});

const processSchema = z.object({ pid: z.number(), parent: z.number(), command: z.string() });

const stepSchema = z.object({
  /** Among the deployment's steps. */
  index: z.int(),
  startedAt: guestSeconds,
  /** Missing while it runs, and where the guest went down under it. */
  endedAt: guestSeconds.optional(),
  status: z.int().optional(),
  /** Why it could not start. */
  refusal: z
    .object({
      kind: z.enum(['no-user', 'no-ssh', 'unwritable', 'download', 'broken']),
      said: z.string().max(4000),
      path: z.string().optional(),
      status: z.int().optional(),
    })
    .optional(),
  output: z.string(),
});

/** What guest/probes/boot/boot_facts.py gathers. Times are the guest's, in seconds since 1970. */
export const factsSchema = z.object({
  installed: z.boolean(),
  hasPython: z.boolean(),
  /** cloud-init wrote result.json, as it does at the end of its last stage. */
  hasResult: z.boolean(),
  arch: text,
  hostname: text,
  osRelease: text,
  userDataHash: text,
  /** The user-data with all that it included: its config's keys, and the files and scripts that it wrote. */
  merged: z.object({ keys: z.array(z.string().max(200)), files: z.array(z.string().max(2000)) }).nullish(),
  /** The instance ids that cloud-init has seen on this disk. */
  instances: z.array(z.string()),
  fullDisks: z.array(z.string()),
  units: z.array(failedUnitSchema),
  jobs: z.array(z.object({ unit: z.string(), type: z.string(), state: z.string() })),
  processes: z.array(processSchema),
  /** The end of the file that the running command prints to. */
  runningOutput: text,
  /** What `cloud-init status --long --format json` printed. */
  status: text,
  log: z.string(),
  output: z.string(),
  trace: z.string(),
  hookErrors: z.string(),
  /** The records of guest/watch_network.py. */
  network: z.string().optional(),
  steps: z.array(stepSchema).optional(),
});

export type BootFacts = z.output<typeof factsSchema>;
export type FailedUnit = z.output<typeof failedUnitSchema>;
export type StepOutcome = z.output<typeof stepSchema>;
export type GuestProcess = z.output<typeof processSchema>;

/** How the wait ended. */
export type Ending =
  /** cloud-init does no more, and the guest is up to stay. */
  | 'ended'
  | 'timed-out'
  | 'powered-off'
  | 'locked-out'
  /** Its kernel has stopped, and the machine is still on. */
  | 'crashed'
  /** The agent cannot run. */
  | 'no-python'
  /** The logs that someone brought stop before cloud-init does. */
  | 'logs-end';

export interface Observation {
  ending: Ending;
  /** Undefined where the guest could neither be asked nor read. */
  facts?: BootFacts;
  /** When the boot under test began, and when the facts were gathered, by the guest's clock. */
  since: number;
  now: number;
  /** Seconds until a shutdown that is set for after the deadline. */
  shutdownIn?: number;
  /** Whether the guest ever answered. */
  reached: boolean;
  /** What the driver said when it last failed to reach the guest. */
  lastError?: string;
  /** What was running when the guest last said. */
  lastActivity?: string;
  /** The end of what a VM wrote to its serial port. */
  console?: string;
}
