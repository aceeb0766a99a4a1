import { Command } from 'commander';
import type { BackendProbe } from '../drivers/driver.js';
import type { BackendOptions } from '../pipeline/options.js';
import { jsonDocument } from '../report/json.js';
import type { SandboxStatus } from '../sandbox/index.js';
import type { CliContext } from './context.js';
import { withBackendFlags } from './flags.js';
import { formatTable } from './table.js';

export function doctorCommand(context: CliContext): Command {
  const command = new Command('doctor')
    .description('what works on this host, and how to mend the rest; exit 3 if no guest can boot')
    .option('--json', 'print it as JSON');
  return withBackendFlags(command).action(async (flags: BackendOptions & { json?: boolean }) => {
    const { examineHost } = await import('../pipeline/host.js');
    const { SANDBOX_FIX } = await import('../drivers/choose.js');
    const { canHostSandbox } = await import('../sandbox/index.js');
    const { backends, sandbox, chosen } = await examineHost({ ...flags, env: context.env, signal: context.signal });
    context.exitCode = chosen ? 0 : 3;
    if (flags.json) {
      const { installed, running, backend, os } = sandbox;
      const shown = backends.map((probe) => ({ ...probe, backend: undefined }));
      context.print(
        jsonDocument({
          version: 1,
          chosen: chosen ?? null,
          backends: shown,
          sandbox: { installed, running, backend, os },
        }),
      );
      return;
    }
    const ofSandbox = sandbox.installed || canHostSandbox() ? sandboxRows(sandbox, SANDBOX_FIX) : [];
    context.print(formatTable([...backends.flatMap(backendRows), ...ofSandbox]));
    context.print(
      chosen
        ? `\nA run will use ${chosen === 'sandbox' ? 'the sandbox' : chosen}.`
        : `\nNo guest can boot on ${flags.driver ?? 'this host'} yet.`,
    );
  });
}

function backendRows(probe: BackendProbe): string[][] {
  const name = [probe.driver, probe.version].filter(Boolean).join(' ');
  if (probe.state === 'ready') return [['✔', name, `ready: ${probe.kinds.join(', ')}`]];
  const problem = probe.state === 'not-installed' ? '' : `: ${probe.problem}`;
  return [
    ['✖', name, `${probe.state.replace('-', ' ')}${problem}`],
    ['', '', `fix: ${probe.fix}`],
  ];
}

function sandboxRows({ installed, running, backend, os }: SandboxStatus, fix: string): string[][] {
  if (!installed)
    return [
      ['✖', 'sandbox', 'not set up; only a host with no other backend needs it'],
      ['', '', `fix: ${fix}`],
    ];
  return [
    ['✔', 'sandbox', `${running ? 'running' : 'stopped, until the next run starts it'}: ${backend} container, ${os}`],
  ];
}
