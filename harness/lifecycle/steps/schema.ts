import { z } from 'zod';
import { duration } from '../../checks/kind.js';
import { textMatcher } from '../../checks/matcher.js';
import { explained, isMapping, type Problem, problemsWithKeys, suggest } from '../../checks/precise.js';
import { checkSchema } from '../../checks/schema.js';

const common = {
  name: z.string().min(1).optional().describe('What reports call this step.'),
  checks: z.array(checkSchema).optional().describe('Checks to run after this step.'),
};

const shellText = z.string({ error: 'expected a shell command' }).regex(/\S/, 'expected a shell command');

const commandKeys = {
  twice: z.boolean().optional().describe('Run it again, and require success again.'),
  timeout: duration.optional().describe('10m by default.'),
  stdout: textMatcher.optional().describe('What it must print; with `twice`, the second time.'),
};

const STEPS = {
  copy: z.strictObject({
    copy: z.string().min(1).describe("A file, or a folder's contents, to put in the guest."),
    to: z
      .string({ error: 'expected an absolute path in the guest' })
      .regex(/^\//, 'expected an absolute path in the guest'),
    mode: z
      .string({ error: 'expected a mode in quotes, such as "0755"' })
      .regex(/^0?[0-7]{3}$/, 'expected a mode such as "0755"')
      .optional(),
    ...common,
  }),
  run: z.strictObject({
    run: shellText.describe('Text for /bin/sh in the guest.'),
    user: z.string().min(1).optional().describe('Run it as this user, not root.'),
    ...commandKeys,
    ...common,
  }),
  reboot: z.strictObject({
    reboot: z.literal(true, { error: 'expected true' }),
    recheck: z.boolean().optional().describe("Whether the scenario's checks run again. True by default."),
    ...common,
  }),
  host: z.strictObject({
    host: shellText.describe('Text for /bin/sh on the host. It needs --allow-host-steps.'),
    ...commandKeys,
    ...common,
  }),
};

export type CopyStep = z.output<typeof STEPS.copy>;
export type RunStep = z.output<typeof STEPS.run>;
export type HostStep = z.output<typeof STEPS.host>;
export type Step = z.output<(typeof STEPS)[keyof typeof STEPS]>;

const ACTIONS = Object.keys(STEPS) as (keyof typeof STEPS)[];

// `- reboot` alone is what people write first.
export const stepSchema = z.preprocess(
  (step: z.input<(typeof STEPS)[keyof typeof STEPS]> | 'reboot') => (step === 'reboot' ? { reboot: true } : step),
  explained(z.union(Object.values(STEPS)), explainStep),
);

function explainStep(step: unknown): Problem[] {
  const [action, second] = isMapping(step) ? ACTIONS.filter((name) => name in step) : [];
  if (second) return [{ path: [second], message: `"${action}" and "${second}" are two steps: start each with "- "` }];
  if (action && isMapping(step)) return problemsWithKeys(STEPS[action], step, `this ${action} step`);
  const meant =
    isMapping(step) &&
    Object.keys(step)
      .map((key) => suggest(key, ACTIONS))
      .find(Boolean);
  return [
    {
      path: [],
      message: `expected a step with one of ${ACTIONS.join(', ')}${meant ? `; did you mean "${meant}"?` : ''}`,
    },
  ];
}
