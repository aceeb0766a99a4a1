import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { requireWritable, writeReportFile } from '../report/files.js';
import { REPORTERS, type Reporter, type ReporterName } from '../report/reporters.js';
import { messageOf, UsageError } from '../source/errors.js';
import type { Result } from '../source/result.js';
import type { CliContext } from './context.js';

/** Without a file, the report goes to standard output. */
interface ReportRequest {
  name: ReporterName;
  file?: string;
}

export interface ReportFlags {
  json?: boolean;
  verbose?: boolean;
  reporter?: ReportRequest[];
}

/** Where a command's results go. */
export interface Reporting {
  /** Shows one result as soon as it is final, in place of its progress line. */
  add(result: Result): void;
  /** Writes what needs all results, and sets the exit code. */
  finish(results: Result[]): Promise<void>;
}

const NAMES = Object.keys(REPORTERS).join(', ');

export function withReportFlags(command: Command): Command {
  return command
    .option('--reporter <name[=file]>', `${NAMES}; may be repeated`, addRequest)
    .option('--json', 'print the results as JSON')
    .option('-v, --verbose', 'show every check, note and waiver, and where the time went');
}

/** Refuses at once what could not be written later. */
export async function startReporting(context: CliContext, flags: ReportFlags): Promise<Reporting> {
  const requests = settleRequests(flags, context.env.GITHUB_ACTIONS === 'true');
  const isOutputDocument = requests.some((request) => takesOutput(request) && request.name !== 'terminal');
  const outlets: Reporting[] = [];
  for (const request of requests) {
    const { name, file } = request;
    if (file) await requireWritable(file);
    const style = { color: context.color && !file, verbose: flags.verbose };
    const reporter: Reporter = await REPORTERS[name]({ ...style, workspace: context.env.GITHUB_WORKSPACE });
    if (name === 'github') outlets.push(toGithub(reporter, file, context, isOutputDocument));
    else outlets.push(file ? toFile(reporter, file) : toOutput(reporter, context));
  }
  return {
    add(result): void {
      context.display.remove(result.name);
      for (const outlet of outlets) outlet.add(result);
    },
    async finish(results): Promise<void> {
      context.exitCode = exitCodeOf(results);
      for (const outlet of outlets) {
        await outlet.finish(results).catch((error) => {
          context.progress(`error: ${messageOf(error)}`);
          context.exitCode ||= 3;
        });
      }
    },
  };
}

function addRequest(text: string, earlier: ReportRequest[] = []): ReportRequest[] {
  const [, name = '', file] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!Object.hasOwn(REPORTERS, name)) throw new InvalidArgumentError(`The reporters are ${NAMES}.`);
  if (file === '') throw new InvalidArgumentError(`Expected a file after "${name}=".`);
  return [...earlier, { name: name as ReporterName, file }];
}

function settleRequests({ reporter = [], json }: ReportFlags, isInActions: boolean): ReportRequest[] {
  const asked: ReportRequest[] = json ? [{ name: 'json' }, ...reporter] : reporter;
  const requests = asked.filter(
    ({ name, file }, index) => asked.findIndex((other) => other.name === name && other.file === file) === index,
  );
  const [first, second] = requests.filter(takesOutput);
  if (first && second) {
    throw new UsageError(`the ${first.name} and ${second.name} reporters cannot share standard output`, {
      fix: `give one of them a file: --reporter ${second.name}=FILE`,
    });
  }
  const files = requests.flatMap(({ file }) => (file ? [resolve(file)] : []));
  const shared = files.find((file, index) => files.indexOf(file) < index);
  if (shared) throw new UsageError(`two reporters cannot share ${shared}`);

  if (!first) requests.unshift({ name: 'terminal' });
  if (isInActions && !requests.some(({ name }) => name === 'github')) requests.push({ name: 'github' });
  return requests;
}

function takesOutput({ name, file }: ReportRequest): boolean {
  return file === undefined && name !== 'github';
}

function toOutput({ each, end }: Reporter, context: CliContext): Reporting {
  const print = (text?: string): void => {
    if (text) context.print(text);
  };
  return { add: (result) => print(each?.(result)), finish: async (results) => print(await end(results)) };
}

function toFile({ each, end }: Reporter, file: string): Reporting {
  return {
    add(): void {},
    finish: async (results) => writeReportFile(file, [...(each ? results.map(each) : []), await end(results)].join('')),
  };
}

/** The runner reads commands from both streams, so annotations step aside for a document. */
function toGithub(
  { each, end }: Reporter,
  file: string | undefined,
  { env, display }: CliContext,
  isOutputDocument: boolean,
): Reporting {
  const stream = isOutputDocument ? process.stderr : process.stdout;
  const summary = file ?? env.GITHUB_STEP_SUMMARY;
  return {
    add: (result) => display.above(() => stream.write(each?.(result) ?? '')),
    async finish(results): Promise<void> {
      if (summary) await writeReportFile(summary, await end(results), summary === env.GITHUB_STEP_SUMMARY ? 'a' : 'w');
    },
  };
}

function exitCodeOf(results: readonly Result[]): number {
  if (results.some(({ outcome }) => outcome === 'failed')) return 1;
  return results.some(({ outcome }) => outcome === 'errored') ? 3 : 0;
}
