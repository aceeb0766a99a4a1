import { posix } from 'node:path';
import { lastLines } from '../../source/excerpts.js';
import type { Finding } from '../../source/finding.js';
import { type History, wentDownAfter } from '../history/history.js';
import { findScript } from '../history/runs.js';
import { outlineOf } from '../trace/scripts.js';
import { type Problem, plainWords } from './problems.js';
import { scriptFailed, scriptRefused } from './script-failure.js';

const FAILED_SCRIPT =
  /Command: \[(?:'(\/var\/lib\/cloud\/[^']+)'|'\/bin\/sh', '[^']+\.sh')\]\nExit code: (\S+)\nReason: (.*)/;

/** Whether this only says that a script failed, which the trace or `explainUntracedScripts` tells better. */
export function isAboutScripts({ text, exception = '' }: Problem): boolean {
  return (
    FAILED_SCRIPT.test(`${text}\n${exception}`) ||
    /^Failed to run module scripts.|^Runparts: /.test(text) ||
    exception.startsWith('Runparts: ')
  );
}

/** Scripts that cloud-init saw fail, and of which there is no trace. Those of the image are only named. */
export function explainUntracedScripts(history: History): { findings: Finding[]; imageScripts: string[] } {
  const { boots, runs, userData, facts } = history;
  const findings: Finding[] = [];
  const imageScripts: string[] = [];
  for (const [index, { records }] of boots.entries()) {
    for (const { text } of records) {
      const [isFailure, path, code = '', reason = ''] = FAILED_SCRIPT.exec(text) ?? [];
      if (!isFailure) continue;
      const name = path ? posix.basename(path) : 'bootcmd';
      const script = path?.includes('/vendor/')
        ? undefined
        : (findScript(userData, path ?? name) ?? findScript(userData, name));
      const status = Number(code) < 0 ? 128 - Number(code) : Number(code);
      if (runs.some((run) => run.boot === index + 1 && run.name === (script?.name ?? name) && run.end)) continue;
      if (status > 128 && wentDownAfter(index + 1, history)) continue;
      if (!script && !userData.incomplete) imageScripts.push(`the script ${path ?? name} failed`);
      else if (code === '-') findings.push(scriptRefused(name, script?.location, plainWords(reason)));
      else {
        // Without `set -e` or `exit`, a script's status is that of its last command.
        const last =
          script && !/\bexit\b|\bset +-|^#!\S+ -/.test(script.code) && !outlineOf(script).error
            ? outlineOf(script).steps.at(-1)
            : undefined;
        const location =
          (last && script?.text.locate(last.statement.pos)) ?? script?.location ?? userData.payload.origin;
        findings.push(
          scriptFailed({ name, location, status, output: outputBeforeFailure(facts?.output ?? '', path) }, history),
        );
      }
    }
  }
  return { findings, imageScripts };
}

/** cloud-init echoes a failure to the output log, just after what the scripts printed. */
function outputBeforeFailure(output: string, path: string | undefined): string {
  const end = output.search(
    path ? /^.*(Failed to run module scripts.|Boothooks script )/m : /^.*Failed to run bootcmd/m,
  );
  const before = output.slice(0, Math.max(0, end));
  return lastLines(before.slice(before.indexOf('\n', before.lastIndexOf('Cloud-init v. ')) + 1));
}
