import { randomUUID } from 'node:crypto';
import type { ExecOptions } from '../../agent/ask.js';
import type { ProgramResult } from '../../host/program.js';
import { UnreachableError } from '../driver.js';
import type { LxdClient } from './client.js';
import { MESSAGES } from './dialect.js';

// The client exits 1 for its own failures too, so the guest reports the exit code itself, after a mark.
const REPORT_EXIT = 'mark=$1; shift; (exec "$@"); printf "%s%d" "$mark" $? >&2';

export async function execInGuest(
  client: LxdClient,
  name: string,
  argv: readonly string[],
  options: ExecOptions,
): Promise<ProgramResult> {
  const mark = `exit-${randomUUID()}=`;
  const args = ['exec', client.at(name), '-T', '--', '/bin/sh', '-c', REPORT_EXIT, 'sh', mark, ...argv];
  const result = await client.run(args, options);
  const markAt = result.stderr.lastIndexOf(mark);
  if (markAt >= 0) {
    const exitCode = Number.parseInt(result.stderr.subarray(markAt + mark.length).toString(), 10);
    return { exitCode, stdout: result.stdout, stderr: result.stderr.subarray(0, markAt) };
  }

  const failure = client.failure(args, { ...result, stderr: result.stderr.subarray(-2000) });
  const { daemonDown, missing, notRunning } = MESSAGES;
  if (daemonDown.test(failure.message) || missing.test(failure.message)) throw failure;
  // What is left is an agent that is not up yet, or a guest that went down under the command.
  throw new UnreachableError(failure.message, notRunning.test(failure.message) ? 'not-running' : 'not-ready');
}
