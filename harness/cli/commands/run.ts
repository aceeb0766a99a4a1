import { Command, InvalidArgumentError, Option } from 'commander';
import type { RunOptions } from '../../commands/run.js';
import { DRIVERS_WITH_REMOTES } from '../../drivers/registry.js';
import { DURATION_HINT, parseDuration } from '../../source/duration.js';
import { UsageError } from '../../source/errors.js';
import type { CliContext } from '../context.js';
import { describeError } from '../errors.js';
import { settable, wholeNumber, withBackendFlags, withLintFlags } from '../flags.js';
import { startReporting, withReportFlags } from '../reporting.js';
import { type LintFlags, lintOptions } from './lint.js';

type RunFlags = LintFlags & RunOptions & { timeout?: number; debug?: boolean; watch?: boolean };

const EXAMPLES = `
Examples:
  bootcheck run nginx                        the scenario in scenarios/nginx/
  bootcheck run my.yaml --keep failed        a bare file; keep the guest if it fails
  bootcheck run init.tftpl --var env=dev     a Terraform template
  bootcheck run ./infra --var-file dev.tfvars
  bootcheck run --jobs 4 --retries 1         every scenario`;

export function runCommand(context: CliContext): Command {
  const command = new Command('run')
    .description('render, lint, boot, check, save the logs and purge')
    .argument('[target...]', 'a scenario, a user-data file or a Terraform folder (default: every scenario)');
  withBackendFlags(withLintFlags(command))
    .addOption(settable('--target <member>', `a cluster member of ${DRIVERS_WITH_REMOTES}`))
    .addOption(
      settable('--kind <kind>', 'the kind of guest (default: a VM where the backend can start one)').choices([
        'vm',
        'container',
      ]),
    )
    .addOption(
      settable('--delivery <way>', 'how the user-data gets into the guest').choices(['direct', 'wrapper', 'native']),
    )
    .addOption(settable('--timeout <duration>', 'how long the boot may take (default: 5m)').argParser(duration))
    .addOption(
      settable('--keep <when>', 'leave the guest running (default: never)').choices(['never', 'failed', 'always']),
    )
    .addOption(settable('--out <dir>', 'where logs and results go (default: rendered)'))
    .option('--no-lint', 'boot even what lint would refuse')
    .option('--no-trace', 'do not record the exit status of each command')
    .option('--reboot', 'reboot the guest at the end, and fail on what that loses')
    .option('--allow-host-steps', "let a scenario's `host` steps run commands on this machine")
    .addOption(
      new Option('--watch', 'run again whenever a file of the scenario changes').conflicts([
        'debug',
        'keep',
        'shard',
        'failFast',
        'changed',
      ]),
    )
    .option('--follow', 'show cloud-init-output.log as it is written')
    .option('--debug', 'open a shell in a guest that fails, and purge it on leaving')
    .addOption(settable('-j, --jobs <n>', 'guests at once (default: what fits this host)').argParser(wholeNumber(1)))
    .addOption(
      settable('--retries <n>', "how often to try again after the machine's faults, never the config's").argParser(
        wholeNumber(0),
      ),
    )
    .addOption(settable('--shard <i/n>', 'run only every n-th result, from the i-th on').argParser(shard))
    .option('--fail-fast', 'start nothing more after the first failure; those under way finish');
  return withReportFlags(command)
    .addHelpText('after', EXAMPLES)
    .action((targets: string[], flags: RunFlags) => (flags.watch ? watchTargets : runTargets)(context, targets, flags));
}

async function runTargets(context: CliContext, targets: string[], flags: RunFlags): Promise<void> {
  if (flags.debug && !process.stdin.isTTY)
    throw new UsageError('--debug needs a terminal', { fix: 'use --keep failed' });
  const [{ run }, { repeatCommand }] = await Promise.all([
    import('../../commands/run.js'),
    import('../repeat.js'),
    context.display.animate(),
  ]);
  const reporting = await startReporting(context, flags);
  const results = await run(targets, {
    ...runOptions(context, flags),
    jobs: flags.debug ? 1 : flags.jobs,
    repeat: (plan) => repeatCommand(plan, flags),
    onResult: reporting.add,
    onFailure: flags.debug
      ? async (failure) => (await import('../terminal-shell.js')).debugShell(context, failure)
      : undefined,
  });
  await reporting.finish(results);
  if (results.some(({ findings }) => findings.some(({ rule }) => rule === 'wrong-call'))) context.exitCode = 2;
}

async function watchTargets(context: CliContext, targets: string[], flags: RunFlags): Promise<void> {
  const [{ watch }] = await Promise.all([import('../../commands/watch/watch.js'), context.display.animate()]);
  const reporting = await startReporting(context, flags);
  let reported = Promise.resolve();
  await watch(targets, {
    ...runOptions(context, flags),
    signal: context.signal,
    onResult(result) {
      reporting.add(result);
      reported = reported
        .then(() => reporting.finish([result]))
        .then(() => context.progress('watching for changes; Ctrl-C ends it'));
    },
    onDropped: (name) => context.display.remove(name),
    onError: (error) => void describeError(error).then(context.progress),
  });
  await reported;
}

function runOptions(context: CliContext, flags: RunFlags): RunOptions {
  const { display } = context;
  return {
    ...flags,
    ...lintOptions(context, flags),
    timeoutMs: flags.timeout,
    onProgress(scenario, { type, text }): void {
      if (type === 'status') display.update(scenario, text);
      else display.log(text.trimEnd().replace(/^/gm, () => `${scenario} | `));
    },
  };
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`Expected ${DURATION_HINT}.`);
  return ms;
}

function shard(text: string): { index: number; count: number } {
  const [index = 0, count = 0] = /^\d+\/\d+$/.test(text) ? text.split('/').map(Number) : [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Expected i/n with i from 1 to n, such as 2/4.');
  return { index, count };
}
