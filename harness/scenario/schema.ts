import * as z from 'zod';
import { checkSchema } from '../checks/schema.js';
import { cloudSchema } from '../clouds/schema.js';
import { mocksSchema } from '../mocks/schema.js';
import { renderKeys } from '../render/schema.js';
import { DURATION_HINT, durationSchema } from '../source/duration.js';
import { CLOUD_NAMES } from '../source/payload.js';
import { expectSchema } from './expect-schema.js';
import { guestSchema, imageSchema } from './guest-schema.js';
import { readySchema } from './ready-schema.js';
import { stepSchema } from './step-schema.js';

const matrixSchema = z
  .strictObject({
    vars: z
      .record(z.string(), z.array(z.json()).min(1))
      .describe('A list of values for each variable. `--var` takes the place of one.'),
    images: z.array(imageSchema).min(1).describe('`--image` takes their place.'),
    clouds: z.array(z.enum(CLOUD_NAMES)).min(1).describe('`--cloud` takes their place.'),
  })
  .partial();

const allowanceSchema = z.union([
  z.string(),
  z.strictObject({
    rule: z.string(),
    at: z
      .string()
      .min(1)
      .optional()
      .describe('`FILE:LINE`, or a whole file: its path from the scenario, or the end of its path.'),
    reason: z.string().optional(),
  }),
]);
export type Allowance = z.output<typeof allowanceSchema>;

export const scenarioSchema = z.strictObject({
  extends: z
    .string()
    .min(1)
    .optional()
    .describe('A file whose keys this one builds on. Each path starts at the file that has it.'),
  description: z.string().optional().describe('One line, shown by `bootcheck list`.'),
  tags: z.array(z.string()).default([]).describe('For `--tag`.'),
  ...renderKeys,
  cloud: cloudSchema.optional(),
  mocks: mocksSchema.optional(),
  guest: guestSchema.default({}),
  matrix: matrixSchema.optional().describe('Runs the scenario once for each combination.'),
  timeout: durationSchema
    .optional()
    .describe(
      'How long the boot may take, without any download of an image. 5m by default, or 30m in an emulated QEMU.',
    ),
  budget: durationSchema
    .optional()
    .describe('The boot fails if cloud-init ends later than this after its first stage began.'),
  settle: z
    .union([z.literal([0, '0s']).transform(() => 0), durationSchema], { error: `expected 0 or ${DURATION_HINT}` })
    .optional()
    .describe("How long the config's own services must stay up. 10s by default."),
  allow: z
    .array(allowanceSchema)
    .default([])
    .describe('Findings that are accepted on purpose: the id of a rule, or a map.'),
  expect: expectSchema.optional(),
  config_checks: z
    .boolean()
    .default(true)
    .describe(
      'Whether to check the packages, files, users, groups, keys, host name and time zone that the config asks for.',
    ),
  ready: readySchema
    .optional()
    .describe('The health endpoint, which must answer at the end of a good bootstrap alone.'),
  checks: z.array(checkSchema).default([]).describe('What must be true in the guest after its boot.'),
  steps: z
    .array(stepSchema)
    .default([])
    .describe('What happens to the instance after its checks, in order, up to the first failure.'),
});

/** A scenario as it is written. */
export type ScenarioSpec = z.input<typeof scenarioSchema>;
export type ScenarioSettings = z.output<typeof scenarioSchema>;
