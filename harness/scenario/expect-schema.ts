import * as z from 'zod';
import { explained, isMapping, problemsWith, problemsWithKeys } from '../checks/matching/precise.js';
import { isRuleId, RULES } from '../rules/catalogue.js';
import { nearest } from '../source/nearest.js';

const ruleId = z.enum(Object.keys(RULES).filter(isRuleId), { error: ({ input }) => unknownRule(input) });
const placed = z.strictObject({
  rule: ruleId,
  at: z.string('expected FILE:LINE, or a file').min(1).optional().describe('`FILE:LINE`, or a whole file.'),
});
const expectedRule = explained(z.union([ruleId, placed]), (entry) =>
  isMapping(entry) ? problemsWithKeys(placed, entry, 'this rule') : problemsWith(ruleId, entry),
);

export const expectSchema = z
  .strictObject({
    outcome: z
      .enum(['failed', 'errored', 'passed'], { error: 'expected failed, errored or passed' })
      .describe('A fault of the machine is `errored`, and needs its rule.'),
    rules: z
      .array(expectedRule)
      .default([])
      .describe(
        'Each must be found, and no error of another cause. Without them, any error of the boot or the checks will do. `lint` asks only for those that need no guest, and `verify` for `check-failed`.',
      ),
  })
  .superRefine(({ outcome, rules }, context) => {
    const refuse = (message: string, ...path: PropertyKey[]): void =>
      context.addIssue({ code: 'custom', message, path });
    if (outcome === 'passed' && rules.length > 0) refuse('a scenario that passes has no rules to expect', 'rules');
    if (outcome === 'errored' && rules.length === 0)
      refuse('name the fault under `rules`, or a backend that is down would pass for it', 'outcome');
    for (const [index, entry] of rules.entries()) {
      const rule = typeof entry === 'string' ? entry : entry.rule;
      if (outcome === 'failed' && RULES[rule].fault)
        refuse(`\`${rule}\` is the machine's fault, so its outcome is errored`, 'rules', index);
    }
  })
  .describe('For a scenario that injects a fault: it passes when it ends so, and only then.');

function unknownRule(name: unknown): string {
  if (typeof name !== 'string') return "expected a rule's id";
  const meant = nearest(name, Object.keys(RULES));
  const advice = meant ? `did you mean "${meant}"?` : 'use the id that stands after `error` in a report';
  return `there is no rule "${name}"; ${advice}`;
}
