import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { packageFile } from '../host/package-files.js';
import { UsageError } from '../source/errors.js';
import { cleanCommand } from './commands/clean.js';
import { diffCommand } from './commands/diff.js';
import { doctorCommand } from './commands/doctor.js';
import { explainCommand } from './commands/explain.js';
import { initCommand } from './commands/init.js';
import { lintCommand } from './commands/lint.js';
import { listCommand } from './commands/list.js';
import { renderCommand } from './commands/render.js';
import { runCommand } from './commands/run.js';
import { sandboxCommand } from './commands/sandbox.js';
import { shellCommand } from './commands/shell.js';
import { verifyCommand } from './commands/verify.js';
import type { CliContext } from './context.js';
import { describeError } from './errors.js';

const COMMANDS = [
  runCommand,
  renderCommand,
  lintCommand,
  explainCommand,
  diffCommand,
  initCommand,
  shellCommand,
  verifyCommand,
  listCommand,
  cleanCommand,
  doctorCommand,
  sandboxCommand,
];

const EPILOGUE = `
Examples:
  bootcheck run my.yaml      boot a config and name the line at fault
  bootcheck lint ./infra     check a Terraform folder's user-data without a guest
  bootcheck init my.yaml     write a scenario, to add checks of your own

Exit codes:
  0      passed, perhaps with warnings
  1      the user-data is at fault; with mixed results this beats 3
  2      a wrong call, or an invalid scenario
  3      no verdict: the host or the backend is at fault, or the guest lacks something
  128+n  ended by signal n, after cleaning up

Environment (a flag beats it, and it beats the scenario):
  BOOTCHECK_STATE_DIR    records of guests, and QEMU's disks (default: bootcheck in $XDG_STATE_HOME or ~/.local/state)
  BOOTCHECK_CACHE_DIR    schemas, and QEMU's images (default: bootcheck in $XDG_CACHE_HOME or ~/.cache)
  BOOTCHECK_SANDBOX_DIR  the sandbox (default: /var/lib/bootcheck-sandbox)
  BOOTCHECK_SCHEMA_URL   a mirror of cloud-init's schema
  BOOTCHECK_IMAGE_URL    a mirror of the releases folder of Ubuntu's cloud images, for QEMU
  BOOTCHECK_QEMU_ACCEL   kvm, hvf or tcg, instead of the best that works
  TF_VAR_*               variables, as in Terraform
  TF_WORKSPACE           terraform.workspace (default: the selected one)
  NO_COLOR, FORCE_COLOR  turn colour off or on
  CI                     print progress, on standard error, as plain lines`;

export function createProgram(context: CliContext): Command {
  const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
  const program = new Command('bootcheck').description(description).version(version).addHelpText('after', EPILOGUE);
  for (const command of COMMANDS) program.addCommand(command(context));
  throwInsteadOfExiting(program);
  return program;
}

/** Runs one command line, and gives its exit code. */
export async function runCommandLine(argv: readonly string[], context: CliContext): Promise<number> {
  try {
    await createProgram(context).parseAsync(argv, { from: 'user' });
    return context.exitCode;
  } catch (error) {
    const isOfParser = error instanceof CommanderError;
    // Help and the version have been printed.
    if (isOfParser && /^commander\.(help|version)/.test(error.code)) return error.exitCode === 0 ? 0 : 2;
    if (!context.signal.aborted) context.progress(await describeError(error, argv));
    return isOfParser || error instanceof UsageError ? 2 : 3;
  } finally {
    context.display.remove();
  }
}

function throwInsteadOfExiting(command: Command): void {
  // Its messages quote the arguments, so they are printed as all errors are.
  command.exitOverride().configureOutput({ outputError: () => {} });
  for (const subcommand of command.commands) throwInsteadOfExiting(subcommand);
}
