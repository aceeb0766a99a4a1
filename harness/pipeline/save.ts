import { formatJson } from '../report/json.js';
import { MachineError, messageOf } from '../source/errors.js';
import { displayPath } from '../source/location.js';
import { Masker } from '../source/masker.js';
import { printable } from '../source/printable.js';
import type { Result } from '../source/result.js';
import type { Plan } from './plan.js';
import { type Draft, finishResult, machineFinding } from './result.js';
import { createRescueFolder, publishRunFolder, type RunFiles, writeRunFiles } from './run-folder.js';

export interface FinishedRun {
  plan: Plan;
  draft: Draft;
  /** Missing when it could not be made. */
  folder?: string;
  /** Not yet masked. */
  logs: Record<string, string>;
  strict?: boolean;
}

/** Writes the masked logs and result.json. */
export async function saveRun(run: FinishedRun): Promise<Result> {
  const { plan, draft, folder } = run;
  if (folder === undefined) return finishResult(plan, draft, run);
  const masker = new Masker(plan.secrets);
  const logs = Object.fromEntries(Object.entries(run.logs).map(([name, text]) => [name, maskLog(text, masker)]));
  const resultIn = (path?: string): Result =>
    finishResult(plan, { ...draft, artifacts: path && displayPath(path) }, run);
  try {
    const result = resultIn(folder);
    await writeRunFiles(folder, { ...logs, ...resultFile(result) });
    await publishRunFolder(folder);
    return result;
  } catch (error) {
    const problem = new MachineError(`cannot write to ${displayPath(folder)}: ${messageOf(error)}`);
    draft.findings.push(machineFinding('machine-error', problem));
    const rescue = await createRescueFolder(logs).catch(() => undefined);
    const result = resultIn(rescue);
    if (rescue) await writeRunFiles(rescue, resultFile(result)).catch(() => {});
    return result;
  }
}

function resultFile(result: Result): RunFiles {
  return { 'result.json': formatJson([result]) };
}

/** A log keeps its escape sequences, except on a line where they split a secret, as `grep --color` does. */
function maskLog(text: string, masker: Masker): string {
  const maskShown = (line: string): string => {
    const shown = printable(line);
    const masked = masker.mask(shown);
    return masked === shown ? line : masked;
  };
  return masker
    .mask(text)
    .split('\n')
    .map((line) => (line.includes('\x1b') ? maskShown(line) : line))
    .join('\n');
}
