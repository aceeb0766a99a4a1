import { basename, dirname } from 'node:path';
import type { RunOptions } from '../commands/run.js';
import { shellCommand } from '../host/shell-quote.js';
import type { Plan } from '../plan/plan.js';
import { formatDuration } from '../source/duration.js';
import { displayPath } from '../source/location.js';
import { MASK } from '../source/masking/masker.js';

const VALUE_FLAGS = [
  'resource',
  'plan',
  'cloud',
  'image',
  'schema',
  'driver',
  'remote',
  'project',
  'target',
  'kind',
  'delivery',
] as const;

/** The command that runs this one scenario again, with the flags that can change its verdict. */
export function repeatCommand({ scenario, variant, masker }: Plan, flags: RunOptions & { timeout?: number }): string {
  const path = displayPath(scenario.path ?? '.');
  // The masker may leave a very short secret alone, since it could be anything. Here it is known to be the secret.
  const assignment = (name: string, value: string): string =>
    `${name}=${masker.secrets.includes(value) ? MASK : value}`;
  return shellCommand([
    ...['bootcheck', 'run', isNamedByFolder(path) ? basename(dirname(path)) : path],
    ...(variant ? ['--only', variant] : []),
    ...(flags.variables ?? []).flatMap((given) =>
      'file' in given ? ['--var-file', given.file] : ['--var', assignment(given.name, given.value)],
    ),
    ...Object.entries(flags.values ?? {}).flatMap(([address, value]) => ['--set', assignment(address, value)]),
    ...VALUE_FLAGS.flatMap((flag) => (flags[flag] === undefined ? [] : [`--${flag}`, flags[flag]])),
    ...(flags.timeout ? ['--timeout', formatDuration(flags.timeout)] : []),
    ...(flags.allowHostSteps ? ['--allow-host-steps'] : []),
    ...(flags.reboot ? ['--reboot'] : []),
    ...(flags.strict ? ['--strict'] : []),
    ...(flags.lint === false ? ['--no-lint'] : []),
    ...(flags.trace === false ? ['--no-trace'] : []),
  ]);
}

function isNamedByFolder(path: string): boolean {
  return /^scenarios\/[^/]+\/[^/]+$/.test(path) && /^scenario\.ya?ml$/i.test(basename(path));
}
