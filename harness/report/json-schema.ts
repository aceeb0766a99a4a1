import * as z from 'zod';
import { DRIVER_NAMES } from '../drivers/registry.js';
import type { ReportedFinding } from '../source/finding.js';
import type { CheckResult, GuestInfo, Report, Result, TimelineEntry } from '../source/result.js';

/** A schema for each key of T, so that the compiler notices a key that the published schema lacks. */
type Shape<T> = { [K in keyof Required<T>]: z.ZodType<T[K]> };

const text = z.string().optional();
const seconds = z.number().nonnegative();
const outcome = z.enum(['passed', 'failed', 'errored', 'skipped']).describe('`errored`: it could not be found out.');
const place = {
  file: text.describe("The user's own source, relative to the working directory when it is below it."),
  line: z.int().positive().optional(),
};

const guest = z.object({
  driver: z.enum(DRIVER_NAMES),
  kind: z.enum(['vm', 'container']),
  name: z.string(),
  image: z.string(),
  os: text,
  arch: text,
  cloud_init: text,
  datasource: text,
  kept: z.boolean().optional().describe('It was left running on purpose.'),
  address: text.describe('Where this host can reach a kept guest.'),
} satisfies Shape<GuestInfo>);

const finding = z.object({
  rule: z.string().describe('A stable id, with an entry in the manual.'),
  severity: z.enum(['error', 'warning']),
  stage: z.enum(['render', 'lint', 'boot', 'check']),
  ...place,
  message: z.string(),
  fix: text.describe('What to do about it.'),
  evidence: text.describe('What was seen, such as the output of a command.'),
  fault: z.literal('machine').optional().describe('The host, the backend or the kind of guest is to blame.'),
  caused_by: z
    .object({ rule: z.string(), ...place })
    .optional()
    .describe('The first cause, which comes before it.'),
  frame: text.describe('The source lines around `line`.'),
} satisfies Shape<Omit<ReportedFinding, 'subject'>>);

const check = z.object({
  name: z.string(),
  outcome,
  message: text.describe('Why it did not pass.'),
  ...place,
  derived: z.boolean().optional().describe('It follows from the config, and is not written in the scenario.'),
  expected: z.boolean().optional().describe("It passed by failing, as the scenario's `expect` asks."),
} satisfies Shape<CheckResult>);

const timelineEntry = z.object({
  kind: z.enum(['stage', 'module', 'command']),
  name: z.string(),
  start: z.number().describe("Seconds since cloud-init's first stage, without the time between boots."),
  seconds: z.number().describe('For a command that ran many times, the sum of those that were recorded.'),
  boot: z.int().positive(),
  exit: z.int().optional(),
  ...place,
} satisfies Shape<TimelineEntry>);

const result = z.object({
  name: z.string().describe('The scenario, with its combination or resource if it has several.'),
  outcome,
  file: text.describe("The scenario's file, or else the user-data's."),
  artifacts: text.describe('The folder with the logs.'),
  guest: guest.optional(),
  findings: z
    .array(finding)
    .describe("The config's errors, then the machine's, then warnings. An effect comes after its cause."),
  waived: z
    .array(
      finding.extend({
        reason: text,
        waived_by: z.object({ kind: z.enum(['allow', 'comment']), ...place }).optional(),
      }),
    )
    .optional()
    .describe('Findings that were accepted on purpose.'),
  expected: z.array(finding).optional().describe("The failure that the scenario's `expect` asks for."),
  assumed: z
    .array(z.object({ name: z.string(), value: z.unknown(), flag: z.string().describe('What sets it.') }))
    .optional()
    .describe('The values that were made up.'),
  checks: z.array(check),
  notes: z.array(z.string()).describe('What bootcheck added to the guest, and what this guest cannot prove.'),
  background: z.array(z.string()).optional().describe('Those of `notes` that any config would get in this guest.'),
  timeline: z
    .array(timelineEntry)
    .optional()
    .describe('Each stage, module and command that was waited for. A builtin is there only if it printed or failed.'),
  seconds: z
    .object({ total: seconds })
    .catchall(seconds)
    .describe(
      "`total`, and each phase that ran. `ready` is the time from cloud-init's start to the first healthy answer.",
    ),
  attempts: z.int().positive().optional().describe("More than 1 when the machine's faults were retried."),
  repeat: text.describe('The command that runs this scenario again.'),
} satisfies Shape<Result>);

/** Published as schemas/result.json. */
export const reportSchema = z.object({ version: z.literal(1), results: z.array(result) } satisfies Shape<Report>);
