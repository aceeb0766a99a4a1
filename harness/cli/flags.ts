import { type Command, InvalidArgumentError, Option } from 'commander';
import { DRIVER_NAMES, DRIVERS_WITH_REMOTES } from '../drivers/registry.js';
import type { RenderOverrides } from '../render/request.js';
import { CLOUD_NAMES } from '../source/payload.js';

type Variables = NonNullable<RenderOverrides['variables']>[number][];

/** An option that `BOOTCHECK_<NAME>` in the environment can give too. */
export function settable(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`BOOTCHECK_${option.name().toUpperCase().replaceAll('-', '_')}`);
}

/** Whether a switch is on in the environment, where `0` and `false` mean off. */
export function isOn(value: string | undefined): boolean {
  return !['', '0', 'false', 'no'].includes((value ?? '').toLowerCase());
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Adds the flags that say what is rendered. Their values come out under the names of `RenderOptions`. */
export function withRenderFlags(command: Command): Command {
  // --var and --var-file share one list, since their order decides which wins.
  const variables: Variables = [];
  const values: Record<string, string> = {};
  return command
    .setOptionValue('variables', variables)
    .setOptionValue('values', values)
    .option('--var <name=value>', 'a template or Terraform variable; may be repeated', (text) => {
      variables.push(splitAssignment(text));
    })
    .option('--var-file <file>', 'a .tfvars or .tfvars.json file; may be repeated', (file) => {
      variables.push({ file });
    })
    .option(
      '--set <address=value>',
      'a value that Terraform knows only after apply; JSON for a list or a map',
      (text) => {
        const { name, value } = splitAssignment(text);
        values[name] = value;
      },
    )
    .option('--resource <address>', 'one resource of a Terraform folder')
    .option('--plan <file>', 'take variables, values and user-data from the output of `terraform show -json`')
    .addOption(settable('--cloud <name>', 'the cloud to boot as').choices(CLOUD_NAMES))
    .option('--only <name>', 'only the result of this name, such as one combination of a matrix', collect);
}

export function withTagFlag(command: Command): Command {
  return command.option('--tag <tag>', 'only scenarios with this tag; may be repeated', collect);
}

export function withLintFlags(command: Command): Command {
  return withTagFlag(withRenderFlags(command))
    .option('--changed <rev>', 'skip the scenarios for which nothing has changed since this commit')
    .addOption(settable('--image <name>', 'an Ubuntu release, or an image that the backend knows (default: 24.04)'))
    .addOption(settable('--schema <file>', "cloud-init's JSON schema, instead of the image's own"))
    .option('--offline', 'never download the schema (env: BOOTCHECK_OFFLINE)')
    .option('--strict', 'warnings fail too');
}

export function withBackendFlags(command: Command): Command {
  return command
    .addOption(settable('--driver <name>', 'the backend (default: the first that answers)').choices(DRIVER_NAMES))
    .addOption(
      settable('--remote <name>', `a remote of ${DRIVERS_WITH_REMOTES}`).argParser((name) => name.replace(/:$/, '')),
    )
    .addOption(settable('--project <name>', `a project of ${DRIVERS_WITH_REMOTES}`));
}

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (!/^\d{1,6}$/.test(text) || Number(text) < least)
      throw new InvalidArgumentError(`Expected a whole number, ${least} or more.`);
    return Number(text);
  };
}

function splitAssignment(text: string): { name: string; value: string } {
  const [, name, value] = /^((?:"[^"]*"|[^=])+?)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('Expected NAME=VALUE.');
  return { name, value };
}
