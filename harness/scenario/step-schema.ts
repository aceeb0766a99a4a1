import * as z from 'zod';
import { duration } from '../checks/kind.js';
import { textMatcher } from '../checks/matching/matcher.js';
import { explained, isMapping, type Problem, problemsWithKeys, suggest } from '../checks/matching/precise.js';
import { checkSchema } from '../checks/schema.js';

const common = {
  name: z.string().min(1).optional().describe('What reports call this step.'),
  checks: z.array(checkSchema).optional().describe('Checks to run after this step.'),
};

export const shellText = z.string({ error: 'expected a shell command' }).regex(/\S/, 'expected a shell command');

const commandKeys = {
  twice: z.boolean().optional().describe('Run it again, and require success again.'),
  timeout: duration.optional().describe('10m by default.'),
  stdout: textMatcher.optional().describe('What it must print; with `twice`, the second time.'),
};

export const copyKeys = {
  copy: z.string().min(1).describe("A file, or a folder's contents, to put in the guest as root."),
  to: z
    .string({ error: 'expected an absolute path in the guest' })
    .regex(/^\//, 'expected an absolute path in the guest')
    .describe('An absolute path. One that ends in / is a folder.'),
  mode: z
    .string({ error: 'expected a mode in quotes, such as "0755"' })
    .regex(/^0?[0-7]{3}$/, 'expected a mode such as "0755"')
    .optional()
    .describe('By default, "0755" for an executable and "0644" for another file.'),
};

const STEPS = {
  copy: z.strictObject({ ...copyKeys, ...common }),
  run: z.strictObject({
    run: shellText.describe(
      'Text for /bin/sh in the guest, judged by its exit status. It may use variables, as a check does.',
    ),
    user: z.string().min(1).optional().describe('Run it as this user, not root.'),
    ...commandKeys,
    ...common,
  }),
  reboot: z.strictObject({
    reboot: z
      .literal(true, { error: 'expected true' })
      .describe('Restarts the guest, judges that boot and audits again.'),
    recheck: z.boolean().optional().describe("Whether the scenario's checks run again. True by default."),
    ...common,
  }),
  host: z.strictObject({
    host: shellText.describe(
      "Text for /bin/sh on the host, in the scenario's folder. It needs --allow-host-steps. It gets `BOOTCHECK_GUEST_NAME`, `BOOTCHECK_GUEST_ADDRESS` (empty if out of reach), and in `ANSIBLE_INVENTORY` and `BOOTCHECK_INVENTORY` an inventory with the guest in the group `bootcheck`.",
    ),
    ...commandKeys,
    ...common,
  }),
};

export type RunStep = z.output<typeof STEPS.run>;
export type HostStep = z.output<typeof STEPS.host>;
export type Step = z.output<(typeof STEPS)[keyof typeof STEPS]>;

// `- reboot` alone is what people write first.
export const stepSchema = z.preprocess(
  (step: z.input<(typeof STEPS)[keyof typeof STEPS]> | 'reboot') => (step === 'reboot' ? { reboot: true } : step),
  stepOf(STEPS),
);

/** One step of those in `steps`, each of which is known by the key of its name. */
export function stepOf<T extends Record<string, z.ZodObject>>(
  steps: T,
): z.ZodType<z.output<T[keyof T]>, z.input<T[keyof T]>> {
  return explained(z.union(Object.values(steps) as T[keyof T][]), (step) => explainStep(step, steps));
}

function explainStep(step: unknown, steps: Record<string, z.ZodObject>): Problem[] {
  const actions = Object.keys(steps);
  const keys = isMapping(step) ? Object.keys(step) : [];
  const [action = '', second] = keys.filter((key) => actions.includes(key));
  if (second) return [{ path: [second], message: `"${action}" and "${second}" are two steps: start each with "- "` }];
  const schema = steps[action];
  if (schema && isMapping(step)) return problemsWithKeys(schema, step, `this ${action} step`);
  const meant = keys.map((key) => suggest(key, actions)).find(Boolean);
  const hint = meant ? `; did you mean "${meant}"?` : '';
  return [{ path: [], message: `expected a step with one of ${actions.join(', ')}${hint}` }];
}
