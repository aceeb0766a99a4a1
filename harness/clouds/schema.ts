import { z } from 'zod';

/** The `cloud` key of a scenario file. */
export const cloudSchema = z.enum(['nocloud', 'azure', 'ec2']).describe('The cloud to boot as.');

export type CloudSpec = z.output<typeof cloudSchema>;
