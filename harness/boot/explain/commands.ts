import { lastLines } from '../../source/excerpts.js';
import type { Finding } from '../../source/finding.js';
import { type History, wentDownAfter } from '../history/history.js';
import type { ScriptRun } from '../history/runs.js';
import type { Execution } from '../trace/replay.js';
import { hasFallback, wordsOf } from '../trace/syntax.js';
import { bootFinding } from './findings.js';
import { commandFailed, explainScriptFailure } from './script-failure.js';
import { findTrigger } from './shutdown-trigger.js';

const FIRST_SIGNAL_STATUS = 129;
const NOT_FOUND = /command not found|(sh|\d+): \S+: not found$/;
/** How curl, wget, apt and systemctl say that they gave up. */
const GAVE_UP = /curl: \(\d+\) |^wget: unable to |^E: |^Job for \S+ failed|^Failed to (start|restart|enable) /;
/** curl reports each attempt, and a wait for a local server fails until it is up. */
const TRIES_AGAIN = /Will retry|Retrying in|(connect to|Connection to) (localhost|127\.)/i;
/** With `-sS`, curl prints the error of each attempt, but not that it will try again. */
const CURL_RETRIES = /--retry[ =]+[1-9$"]/;
/** What package installs print on a healthy system, and the echo of `set -x`. */
const HARMLESS =
  /^(dpkg-preconfigure|debconf|locale|perl|update-alternatives|E: Can not write log)\b|^\++ |\/var\/lib\/dpkg\/info\//;
const QUESTION =
  /^(\[|test|e?grep|command|which|type|hash|id|getent|ls|stat|pgrep|dpkg|dpkg-query|mountpoint|systemctl|cmp|diff)$/;

/** The failures in one traced run, including those that cloud-init does not see. */
export function explainCommands(run: ScriptRun, history: History): Finding[] {
  const wentDown = wentDownAfter(run.boot, history);
  // Once a shutdown is under way, it is a matter of luck what still works.
  const trigger = wentDown ? findTrigger(run) : undefined;
  const executions = trigger ? run.executions.slice(0, run.executions.indexOf(trigger)) : run.executions;
  const isKilled = (status = 0): boolean => wentDown && status >= FIRST_SIGNAL_STATUS;

  const blamed = new Set<Execution>();
  const isBlamed = (execution: Execution): boolean => blamed.has(execution) || execution.children.some(isBlamed);
  // From the last, so that a failure inside a compound command is seen before the command's own.
  for (const execution of executions.toReversed()) {
    if (isUnhandled(execution) && !isKilled(execution.status) && !isBlamed(execution)) blamed.add(execution);
  }
  const exit = run.end && !trigger && !isKilled(run.end.status) ? run.end.status : 0;
  const fatal = exit === 0 ? undefined : explainScriptFailure(run, history);
  const findings = executions.flatMap((execution) => {
    if (execution === fatal?.culprit) return [];
    if (blamed.has(execution))
      return commandFailed({ run, execution, status: execution.status ?? 1, hidden: true }, history);
    return warnAbout(execution, run) ?? [];
  });
  return fatal ? [...findings, fatal.finding] : findings;
}

/** Whether `set -e` would have stopped at it, and nothing looked at its status. */
function isUnhandled(execution: Execution): boolean {
  const { command } = execution.step.statement;
  if (!execution.status || isChecked(execution)) return false;
  switch (command.type) {
    case 'AndOr': {
      const last = command.commands.at(-1);
      return (
        (execution.reachedLast || command.operators.at(-1) === '||') && !(last?.type === 'Pipeline' && isNegated(last))
      );
    }
    case 'Pipeline':
      return !isNegated(command);
    // Their status is a value: a sum of 0, the end of the input.
    case 'ArithmeticCommand':
      return false;
    case 'Command':
      return !(execution.status === 1 && /^(let|read)$/.test(wordsOf(command)[0] ?? '') && execution.output === '');
    case 'Subshell':
    case 'TestCommand':
      return true;
    default:
      // Another compound command only passes on a status from inside, unless its redirection failed.
      return command.type === 'Redirected' && execution.children.length === 0 && execution.output !== '';
  }
}

function isNegated({ prefixes }: { prefixes: readonly { type: string }[] }): boolean {
  return prefixes.some(({ type }) => type === 'Negation');
}

function isChecked({ step, parent }: Execution): boolean {
  return step.isChecked || (step.index === step.siblings.length - 1 && parent !== undefined && isChecked(parent));
}

function warnAbout(execution: Execution, run: ScriptRun): Finding | undefined {
  const { step, status, output, reachedLast } = execution;
  const { command } = step.statement;
  const isChain = command.type === 'AndOr' && !command.operators.includes('||');
  const warn = (rule: string, message: string, evidence: string, fix: string): Finding =>
    bootFinding(rule, run.locate(step), `\`${run.quote(step)}\` ${message}`, { severity: 'warning', evidence, fix });

  if (isChain && status && !reachedLast && !isChecked(execution)) {
    const asks = command.commands
      .slice(0, -1)
      .every((part) => part.type !== 'Command' || QUESTION.test(wordsOf(part)[0] ?? ''));
    if (asks || output.trim() === '') return undefined;
    const fix = 'put each command on a line of its own after `set -e`, or end the list with `|| exit 1`';
    return warn(
      'command-chain-stopped',
      `stopped early with exit ${status}, and the script went on`,
      lastLines(output),
      fix,
    );
  }
  // A failure is what `||` and a condition are there for.
  const expectsFailure =
    command.type === 'If' || command.type === 'While' || (execution.suspects.length > 0 && hasFallback(command));
  const isOwnMessage = command.type === 'Command' && /^(echo|printf) [^$`]*$/.test(run.quote(step));
  const suspects = execution.suspects.filter((line) => {
    const mayRetry =
      TRIES_AGAIN.test(`${line}\n${output}`) || (line.includes('curl:') && CURL_RETRIES.test(run.start.text));
    const gaveUp = !isOwnMessage && GAVE_UP.test(line) && !mayRetry;
    const isFailure = (gaveUp || line.includes('No such file')) && !expectsFailure;
    return (isFailure || NOT_FOUND.test(line)) && !HARMLESS.test(line);
  });
  if (status || suspects.length === 0 || (status === undefined && execution.endedAt === undefined)) return undefined;
  const fix = 'look at what failed inside it: a pipeline, `$(...)` and a script without `set -e` hide failures';
  return warn('command-printed-error', 'succeeded, but printed an error', [...new Set(suspects)].join('\n'), fix);
}
