import * as z from 'zod';

/** By log level. Missing before 23.4. */
const recoverable = z.record(z.string(), z.array(z.string())).catch({});
const statusSchema = z.object({
  status: z.string(),
  boot_status_code: z.string().catch(''),
  datasource: z.string().catch(''),
  errors: z.array(z.string()).catch([]),
  recoverable_errors: recoverable,
  'init-local': z.object({ recoverable_errors: recoverable }).optional().catch(undefined),
});

/** What `cloud-init status` says of the last boot. */
export type Status = z.output<typeof statusSchema>;

export function readStatus(json: string | undefined): Status | undefined {
  try {
    // With --wait, old versions print dots first.
    return statusSchema.parse(JSON.parse(json?.replace(/^[.\s]+/, '') ?? ''));
  } catch {
    return undefined;
  }
}
