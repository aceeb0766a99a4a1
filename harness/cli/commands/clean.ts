import { Command } from 'commander';
import type { CleanOptions } from '../../commands/clean.js';
import { inert } from '../../report/inert.js';
import { jsonDocument } from '../../report/json.js';
import type { CliContext } from '../context.js';
import { withBackendFlags } from '../flags.js';

export function cleanCommand(context: CliContext): Command {
  const command = new Command('clean')
    .description('remove the guests that runs on this host left behind')
    .argument('[name]', 'remove only this kept guest, or the newest of this scenario')
    .option('--kept', 'also remove the guests that were kept on purpose')
    .option('--images', "also remove the images that guest.prepare made, and QEMU's")
    .option('--json', 'print what was removed as JSON');
  return withBackendFlags(command).action(
    async (name: string | undefined, flags: CleanOptions & { json?: boolean }) => {
      const { clean } = await import('../../commands/clean.js');
      const { removed, failed } = await clean({ ...flags, name, env: context.env, signal: context.signal });
      const lines = [
        ...removed.map((name) => `removed ${name}`),
        ...failed.map(({ name, message }) => `could not remove ${name}: ${message}`),
      ];
      context.print(
        flags.json ? jsonDocument({ version: 1, removed, failed }) : inert(lines.join('\n')) || 'nothing to remove',
      );
      if (failed.length > 0) context.exitCode = 3;
    },
  );
}
