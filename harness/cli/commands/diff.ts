import { Command, InvalidArgumentError, Option } from 'commander';
import type { DiffOptions } from '../../commands/diff/diff.js';
import { EFFECTS, type Effect } from '../../render/updates/effects.js';
import { writeReportFile } from '../../report/files.js';
import { jsonDocument } from '../../report/json.js';
import { UsageError } from '../../source/errors.js';
import type { CliContext } from '../context.js';
import { withRenderFlags, withTagFlag } from '../flags.js';

type DiffFlags = DiffOptions & { failOn?: Effect[]; json?: boolean; markdown?: boolean; tag?: string[]; plan?: string };

const EXAMPLES = `
Examples:
  bootcheck diff ./infra --base HEAD           what the uncommitted edits do
  bootcheck diff ./infra --base origin/main --fail-on replace,reimage`;

export function diffCommand(context: CliContext): Command {
  const command = new Command('diff')
    .description('show what an edit changes in the user-data, and what Terraform will do about it')
    .argument('[target...]', 'a scenario, a user-data file or a Terraform folder (default: every scenario)')
    .requiredOption('--base <rev>', 'the branch, tag or commit to compare the working tree with, not their merge base');
  withTagFlag(withRenderFlags(command));
  command.options.find(({ long }) => long === '--plan')?.hideHelp();
  return command
    .option('--fail-on <effect>', `exit 1 for any of these, with commas between: ${EFFECTS.join(', ')}`, addEffects)
    .option(
      '--json',
      'print base, unchanged, notes and changes, each with resource, scenario, effect, reason, cosmetic, notes and diff',
    )
    .addOption(new Option('--markdown', "print them for a pull request's summary").conflicts('json'))
    .addHelpText('after', EXAMPLES)
    .action(async (targets: string[], flags: DiffFlags) => {
      if (flags.plan)
        throw new UsageError('a plan is of one side alone, so diff takes none', { fix: 'use --var or --set' });
      const { env, signal } = context;
      const [{ diff }, { formatChanges, formatChangesMarkdown }] = await Promise.all([
        import('../../commands/diff/diff.js'),
        import('../../report/changes.js'),
      ]);
      const comparison = await diff(targets, { ...flags, tags: flags.tag, env, signal });
      if (flags.json) context.print(jsonDocument({ version: 1, ...comparison }));
      else context.print(flags.markdown ? formatChangesMarkdown(comparison) : formatChanges(comparison, context.color));

      const failing = comparison.changes.filter(({ effect }) => flags.failOn?.includes(effect));
      if (failing.length > 0) {
        context.progress(`failed, by --fail-on: ${[...new Set(failing.map(({ effect }) => effect))].join(', ')}`);
        context.exitCode = 1;
      }
      // With --markdown, the caller puts it where it is wanted.
      if (env.GITHUB_ACTIONS === 'true' && env.GITHUB_STEP_SUMMARY && !flags.markdown)
        await writeReportFile(env.GITHUB_STEP_SUMMARY, formatChangesMarkdown(comparison), 'a');
    });
}

function addEffects(text: string, earlier: Effect[] = []): Effect[] {
  const effects = text.split(',').map((name) => EFFECTS.find((effect) => effect === name.trim()));
  if (effects.includes(undefined)) throw new InvalidArgumentError(`The effects are ${EFFECTS.join(', ')}.`);
  return [...earlier, ...(effects as Effect[])];
}
