import type { Command } from 'commander';
import { formatResult, formatSummary } from '../report/terminal.js';
import type { Report, Result } from '../source/result.js';
import type { CliContext } from './context.js';

export interface ReportFlags {
  json?: boolean;
  verbose?: boolean;
}

/** Where a command's results go. */
export interface Reporting {
  /** Shows one result as soon as it is final. */
  add(result: Result): void;
  /** Writes what needs all results, and sets the exit code. */
  finish(results: Result[]): Promise<void>;
}

export function withReportFlags(command: Command): Command {
  return command
    .option('--json', 'print the results as JSON')
    .option('-v, --verbose', 'show every check, and where the time went');
}

export async function startReporting(context: CliContext, flags: ReportFlags): Promise<Reporting> {
  const style = { color: context.color, verbose: flags.verbose };
  return {
    add(result): void {
      if (!flags.json) context.print(formatResult(result, style));
    },
    async finish(results): Promise<void> {
      const report: Report = { version: 1, results };
      if (flags.json) context.print(JSON.stringify(report, null, 2));
      else if (results.length !== 1) context.print(formatSummary(results, style));
      context.exitCode = exitCodeOf(results);
    },
  };
}

function exitCodeOf(results: readonly Result[]): number {
  if (results.some(({ outcome }) => outcome === 'failed')) return 1;
  return results.some(({ outcome }) => outcome === 'errored') ? 3 : 0;
}
