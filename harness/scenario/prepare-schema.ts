import * as z from 'zod';
import { copyKeys, shellText, stepOf } from './step-schema.js';

const STEPS = {
  copy: z.strictObject(copyKeys),
  run: z.strictObject({ run: shellText.describe('Text for /bin/sh -e, run as root.') }),
  script: z.strictObject({ script: z.string().min(1).describe('A script of yours, run as root.') }),
};

export const prepareSchema = z
  .array(stepOf(STEPS))
  .min(1)
  .describe(
    'Makes a base image once, as a Packer build would, and boots from it. Each step has an hour, in a guest with no user yet.',
  );

export type PrepareStep = z.output<typeof prepareSchema>[number];
