import * as z from 'zod';
import { urlOf } from '../checks/kinds/http.js';
import { durationSchema } from '../source/duration.js';

const EXPECTED = 'expected /path, :port/path or an http(s) URL';

export const readySchema = z.strictObject({
  http: z
    .string({ error: EXPECTED })
    .refine((target) => /^(\/|:\d+(\/|$)|https?:\/\/)/.test(target) && URL.canParse(urlOf(target)), EXPECTED)
    .describe(
      "The load balancer's probe: /path or :port/path on the guest itself, or a URL, whose host goes only into Host and TLS. Any certificate is accepted, and no redirect is followed.",
    ),
  status: z.int().min(100).max(599).default(200).describe('The status that means healthy.'),
  within: durationSchema
    .optional()
    .describe('How long after cloud-init it may take to answer. 10s by default, and 2s after a failed bootstrap.'),
});

export type Ready = z.output<typeof readySchema>;
