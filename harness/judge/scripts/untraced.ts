import { posix } from 'node:path';
import { parseShell } from '../../shell/parse.js';
import { lastLines } from '../../source/excerpts.js';
import type { Finding } from '../../source/finding.js';
import { fits } from '../../source/fits.js';
import type { Location } from '../../source/location.js';
import { scriptsRun, shellCodeOf } from '../../trace/scripts.js';
import type { UserData } from '../../userdata/model.js';
import type { Script } from '../../userdata/scripts.js';
import type { Problem } from '../cloud-init/problems.js';
import { plainWords } from '../cloud-init/python-text.js';
import { type History, wentDownAfter } from '../history/history.js';
import { mayIncludeScript } from '../history/included.js';
import { lastStageOf } from '../history/output.js';
import { findScript } from '../history/runs.js';
import { commandsOf, complaintsIn, isForgiven } from './printed.js';
import { scriptFailed, scriptRefused } from './script-failure.js';

const MAX_FAILURES = 200;
const ENDS_EARLY = /\b(exit|errexit)\b|(\bset|^#!\S+)( [^\n;]{0,80})? -[a-zA-Z]*e/;
const VENDOR_SCRIPTS = '/var/lib/cloud/instance/scripts/vendor/';
const ENDS_THE_SHELL =
  /syntax error|unexpected EOF|bad substitution|Illegal option|unbound variable|parameter not set/i;
const FAILED_SCRIPT =
  /Command: \[(?:'(\/var\/lib\/cloud\/[^']+)'|'\/bin\/sh', '[^']+\.sh')\](?:\nExit code: (\S+)\nReason: (.*))?/;
/** As older versions put it. */
const ONCE_FAILED = /^Failed running (\/var\/lib\/cloud\/\S+) \[(\S+)\]/;
const MODULE_FAILED = /^(?:Failed to run module|Running(?: module)?(?=.*\sfailed$)) scripts.(user|vendor|per.\w+)/s;

/** Whether this only says that a script failed, which the trace or `explainUntracedScripts` reports. */
export function isAboutScripts({ text, exception = '' }: Problem): boolean {
  return (
    FAILED_SCRIPT.test(`${text}\n${exception}`) ||
    /^Failed to run module scripts.|^Runparts: /.test(text) ||
    (!exception && MODULE_FAILED.test(text)) ||
    ONCE_FAILED.test(text) ||
    exception.startsWith('Runparts: ')
  );
}

/** Scripts that cloud-init saw fail, and of which there is no trace. Those of the image are only named. */
export function explainUntracedScripts(history: History): { findings: Finding[]; imageScripts: string[] } {
  const { runs, userData } = history;
  const findings: Finding[] = [];
  const imageScripts: string[] = [];
  for (const { boot, path, code, reason } of failuresIn(history)) {
    const name = path === undefined ? 'bootcmd' : posix.basename(path);
    const script = path?.includes('/vendor/')
      ? undefined
      : (findScript(userData, path ?? name) ?? findScript(userData, name));
    const status = code === undefined ? undefined : Number(code) < 0 ? 128 - Number(code) : Number(code);
    if (runs.some((run) => run.boot === boot && run.name === (script?.name ?? name) && run.process.end)) continue;
    if (status && status > 128 && wentDownAfter(boot, history)) continue;
    // A real machine may have had other user-data than the source.
    const mayBeUsers =
      mayIncludeScript(history, path ?? name) || (history.isUnwatched && path?.startsWith('/var/lib/cloud/instance'));
    if (!script && name && (!mayBeUsers || path?.includes('/vendor/')))
      imageScripts.push(`the script ${path ?? name} failed`);
    else if (code === '-') findings.push(scriptRefused(name, script?.location, plainWords(reason)));
    else {
      const output = outputBeforeFailure(history, path);
      const line = script && locateStatus(script, output, userData);
      const location = line ?? script?.location ?? userData.payload.origin;
      const finding = scriptFailed({ name, location, status, output }, history);
      const isVague = history.isUnwatched && script && !line;
      findings.push(
        isVague ? { ...finding, message: `${finding.message}\nthe logs do not show at which line` } : finding,
      );
    }
  }
  return { findings, imageScripts };
}

interface Failure {
  boot: number;
  /** Missing for `bootcmd`, and empty where the logs do not say which script it was. */
  path?: string;
  /** `-` where the script could not be started. */
  code?: string;
  reason: string;
}

function failuresIn(history: History): Failure[] {
  const failures = history.boots.flatMap(({ records }, index): Failure[] => {
    const boot = index + 1;
    const told = (pattern: RegExp): Failure[] =>
      records.flatMap(({ text }) => {
        const [isFailure, path, code, reason = text.split('\n')[0] ?? ''] = pattern.exec(text) ?? [];
        return isFailure
          ? { boot, path, code: code ?? (text.startsWith('Exec format') ? '-' : undefined), reason }
          : [];
      });
    const named = [FAILED_SCRIPT, ONCE_FAILED].map(told).find((found) => found.length > 0);
    const kind = records.map(({ text }) => MODULE_FAILED.exec(text)?.[1]).find(Boolean);
    if (named || !kind || history.runs.length > 0) return named ?? [];
    return [{ boot, path: kind === 'vendor' ? VENDOR_SCRIPTS : guessFailed(history, kind === 'user'), reason: '' }];
  });
  return failures.slice(0, MAX_FAILURES);
}

/** A warning alone does not name the script: that is the only one, or the last that a shell complained of. */
function guessFailed(history: History, runsOnce: boolean): string {
  const { userData, facts } = history;
  const kinds = runsOnce ? /^(part|runcmd)$/ : /^(per-|file)/;
  const [only, other] = scriptsRun(userData).filter(({ kind }) => kinds.test(kind));
  if (only && !other) return only.name;
  const listed = /Runparts: \d+ failures \(([^,)]+)/.exec(`${facts?.log}${facts?.status}`)?.[1];
  const complaints = complaintsIn(outputBeforeFailure(history, ''), userData);
  return listed ?? complaints.findLast(({ path }) => path?.startsWith('/var/lib/cloud/'))?.path ?? '';
}

/** Without `set -e` or `exit`, a script's status is that of its last command. Otherwise its last words may tell. */
function locateStatus(script: Script, output: string, userData: UserData): Location | undefined {
  const { tree, error } = parseShell(shellCodeOf(script));
  const complaint = complaintsIn(output, userData).findLast(
    (each) => each.script?.name === script.name && !(each.command && isForgiven(each.command)),
  );
  const isFatal = ENDS_THE_SHELL.test(complaint?.said ?? '');
  const last = error || isFatal || ENDS_EARLY.test(script.code) ? undefined : tree.commands.at(-1);
  if (last) return script.text.locate(last.pos);
  // Under `set -x` that is the last command that was shown.
  const shown = /^\++ (.*)/
    .exec(output.split('\n').findLast((line) => /^\++ (?!exit\b)/.test(line)) ?? '')?.[1]
    ?.replaceAll("'", '');
  const [traced, twin] = commandsOf(userData).filter(
    ({ script: { name }, command }) =>
      name === script.name &&
      shown !== undefined &&
      fits(shown, [command.path, ...command.args].join(' ').split(/\$\{[^}]*\}|\$\(.*\)|\$\w+/)),
  );
  return (!twin && traced?.command.location) || complaint?.location;
}

/** cloud-init echoes a failure to the output log, just after what the scripts printed. */
function outputBeforeFailure({ facts, userData }: History, path: string | undefined): string {
  const output = facts?.output ?? '';
  const end = output.search(
    path === undefined
      ? /^.*Failed to run bootcmd/m
      : /^.*(Failed running \/var\/lib\/cloud|(Failed to run|Running) module scripts.|Boothooks script )/m,
  );
  const isOfScripts = (text: string): boolean => /^\++ /m.test(text) || complaintsIn(text, userData).length > 0;
  return lastLines(lastStageOf(output.slice(0, Math.max(0, end)), isOfScripts));
}
