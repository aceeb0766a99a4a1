import { Command } from 'commander';
import type { BackendProbe, FailedProbe } from '../../drivers/driver.js';
import type { BackendOptions } from '../../plan/options.js';
import { jsonDocument } from '../../report/json.js';
import type { SandboxStatus } from '../../sandbox/index.js';
import type { CliContext } from '../context.js';
import { withBackendFlags } from '../flags.js';
import { formatTable } from '../table.js';

export function doctorCommand(context: CliContext): Command {
  const command = new Command('doctor')
    .description('what works on this host, and how to mend the rest; exit 3 if no guest can boot')
    .option('--json', 'print it as JSON, with the next step in `fix`, and `needs_sandbox` if that is `sandbox up`');
  return withBackendFlags(command).action(async (flags: BackendOptions & { json?: boolean }) => {
    const { examineHost } = await import('../../commands/doctor.js');
    const { SANDBOX_FIX } = await import('../../drivers/choose.js');
    const { canHostSandbox } = await import('../../sandbox/index.js');
    const { env, signal } = context;
    const { backends, sandbox, chosen, fix } = await examineHost({ ...flags, env, signal });
    const needsSandbox = fix === SANDBOX_FIX;
    context.exitCode = chosen ? 0 : 3;
    if (flags.json) {
      const { installed, running, backend, os } = sandbox;
      const shown = backends.map((probe) => ({ ...probe, backend: undefined }));
      context.print(
        jsonDocument({
          version: 1,
          chosen: chosen ?? null,
          fix: fix ?? null,
          needs_sandbox: needsSandbox,
          backends: shown,
          sandbox: { installed, running, backend, os },
        }),
      );
      return;
    }
    const ofSandbox = sandbox.installed || canHostSandbox() ? sandboxRows(sandbox, needsSandbox) : [];
    context.print(formatTable([...backends.flatMap(backendRows), ...ofSandbox]));
    context.print(
      chosen
        ? `\nA run will use ${chosen === 'sandbox' ? 'the sandbox' : chosen}.`
        : `\nNo guest can boot on ${flags.driver ?? 'this host'} yet.\nfix: ${fix}`,
    );
  });
}

function backendRows(probe: BackendProbe): string[][] {
  const name = [probe.driver, probe.version].filter(Boolean).join(' ');
  const fixRow = (fix: string): string[] => ['', '', `fix: ${fix}`];
  if (probe.state === 'ready') {
    const how = [
      probe.backend.sandbox && "the sandbox's own",
      probe.emulated && `emulated, so only with --driver ${probe.driver}`,
    ];
    const ready = [`ready: ${probe.kinds.join(', ')}`, ...how.filter(Boolean)].join('; ');
    const { lacks } = probe;
    return lacks ? [['!', name, `${ready}, but ${lacks.problem}`], fixRow(lacks.fix)] : [['✔', name, ready]];
  }
  return [['✖', name, describeFailure(probe)], fixRow(probe.fix)];
}

function describeFailure({ state, problem, version, unused }: FailedProbe): string {
  if (state === 'not-installed') return version ? problem : 'not installed';
  return unused ? 'installed, but never started' : `${state.replace('-', ' ')}: ${problem}`;
}

function sandboxRows({ installed, running, backend, os }: SandboxStatus, isNeeded: boolean): string[][] {
  if (!installed) {
    return [['✖', 'sandbox', isNeeded ? 'not set up' : 'not set up; only a host with no other backend needs it']];
  }
  return [
    ['✔', 'sandbox', `${running ? 'running' : 'stopped, until the next run starts it'}: ${backend} container, ${os}`],
  ];
}
