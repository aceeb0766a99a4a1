import { Command } from 'commander';
import type { InitOptions } from '../../commands/init/init.js';
import { findingLines } from '../../report/terminal.js';
import type { CliContext } from '../context.js';
import { withRenderFlags } from '../flags.js';

const EXAMPLES = `
Examples:
  bootcheck init cloud-init.yaml
  bootcheck init web.yaml.tftpl --var-file dev.tfvars
  bootcheck init ./infra --resource aws_instance.web`;

export function initCommand(context: CliContext): Command {
  const command = new Command('init')
    .description('write a scenario for a config or a Terraform folder')
    .argument(
      '[file]',
      'user-data, a template, a Terraform folder, or a scenario to add mocks to (default: write a starter config)',
    )
    .option('--name <name>', "the scenario's folder under scenarios/ (default: after the file)")
    .option('--out <dir>', 'where to find the last run, whose missing mocks are written (default: rendered)');
  withRenderFlags(command)
    .options.find((option) => option.name() === 'only')
    ?.hideHelp();
  return command.addHelpText('after', EXAMPLES).action(async (file: string | undefined, flags: InitOptions) => {
    const { init } = await import('../../commands/init/init.js');
    const { env, signal } = context;
    const { name, files, checks, placeholders, mocks, findings } = await init(file, { ...flags, env, signal });
    context.print(`Wrote ${files.join(' and ')}, with ${checks || 'no'} check${checks === 1 ? '' : 's'}.`);
    if (placeholders.length > 0) context.print(`Replace the made-up values in it: ${placeholders.join(', ')}.`);
    for (const { name, fixture } of mocks)
      context.print(
        `It mocks ${name}${fixture ? `: put that very file at ${fixture} beside it, or a folder if the URL stands for many` : ''}.`,
      );
    for (const finding of findings) context.progress(findingLines(finding).join('\n'));
    context.print(
      `${findings.length > 0 ? 'The user-data does not render yet. Mend that, then run' : 'Run it'}: bootcheck run ${name}`,
    );
    if (findings.length > 0) context.exitCode = 1;
  });
}
