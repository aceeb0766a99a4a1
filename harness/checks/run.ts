import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer, Ask, Question } from '../agent/ask.js';
import { formatDuration, parseDuration } from '../source/duration.js';
import { MachineError, messageOf } from '../source/errors.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, newFinding } from '../source/finding.js';
import { pathsIn } from '../source/guest-paths.js';
import type { CheckResult } from '../source/result.js';
import type { Failure, Kind } from './kind.js';
import { inspectFile } from './probes.js';
import { type Check, kindOf, type LocatedCheck } from './schema.js';
import { fillVariables } from './variables.js';

export type { LocatedCheck };

export interface CheckContext {
  ask: Ask;
  variables: Record<string, string>;
  /** What `${hostname}` stands for, unless a variable has that name. Without it the guest is asked, if need be. */
  hostname?: string;
  signal?: AbortSignal;
}

interface Task extends LocatedCheck {
  name: string;
  kind: Kind;
  /** Why it cannot be run. */
  problem?: string;
}

type Verdict = { failures: Failure[]; error?: undefined } | { error: string };

const PAUSE_MS = 250;
const LONGEST_SUBJECT = 100;
const DERIVED_FIX =
  'The config asks for this here. If it is undone on purpose, set config_checks: false in the scenario.';

/** Runs checks in order. They share one round trip, but what follows a check with `within` waits for it. */
export async function runChecks(
  checks: readonly LocatedCheck[],
  context: CheckContext,
): Promise<{ results: CheckResult[]; findings: Finding[] }> {
  const variables = { ...(await hostnameVariable(checks, context)), ...context.variables };
  const tasks = withoutRepeats(checks.map((located) => taskOf(located, variables)));
  const verdicts: Verdict[] = [];
  while (verdicts.length < tasks.length) {
    const waiting = tasks.findIndex((task, index) => index >= verdicts.length && task.check.within !== undefined);
    const batch = tasks.slice(verdicts.length, waiting < 0 ? undefined : waiting + 1);
    verdicts.push(...(await attempt(batch, context)));
    const task = tasks[waiting];
    if (task && !task.problem) verdicts[waiting] = await retryUntilPassed(task, verdicts[waiting] as Verdict, context);
  }
  const reports = tasks.map((task, index) => report(task, verdicts[index] as Verdict));
  return { results: reports.map(({ result }) => result), findings: reports.flatMap(({ finding }) => finding ?? []) };
}

async function hostnameVariable(
  checks: readonly LocatedCheck[],
  { hostname, variables, ask, signal }: CheckContext,
): Promise<{ hostname?: string }> {
  if (hostname !== undefined) return { hostname };
  const isUsed = checks.some(({ check, derived }) => !derived && JSON.stringify(check).includes('${hostname}'));
  if (!isUsed || 'hostname' in variables) return {};
  const [answer] = await ask([inspectFile('/proc/sys/kernel/hostname', { read: true })], { signal });
  const name = answer.value?.file?.content?.text.trim();
  if (name === undefined) throw new MachineError(`the guest did not tell its host name: ${answer.error}`);
  return { hostname: name };
}

function taskOf(located: LocatedCheck, variables: Record<string, string>): Task {
  // A derived check quotes the rendered config, where `${...}` is only text.
  const { check, problems } = located.derived
    ? { check: located.check, problems: [] }
    : fillVariables(located.check, variables);
  const found = kindOf(check);
  if (!found) throw new TypeError(`not a check: ${JSON.stringify(check)}`);
  const { key, kind } = found;
  const [subject = '', ...more] = (kind.label?.(check) ?? String(check[key as keyof Check])).trim().split('\n');
  const name = check.name ?? `${key} ${shorten(subject, LONGEST_SUBJECT)}${more.length > 0 ? ' …' : ''}`;
  return { ...located, check, kind, name, problem: problems[0]?.message };
}

/** A derived check gives way to the same check in the scenario, which is what `init` writes. */
function withoutRepeats(tasks: Task[]): Task[] {
  const keyOf = ({ check }: Task): string => JSON.stringify(Object.entries(check).sort());
  const written = new Set(tasks.filter((task) => !task.derived).map(keyOf));
  return tasks.filter((task) => !task.derived || !written.has(keyOf(task)));
}

async function attempt(tasks: readonly Task[], { ask, signal }: CheckContext): Promise<Verdict[]> {
  const { questions, places } = gatherQuestions(tasks);
  let answers: Answer[];
  try {
    answers = questions.length > 0 ? await ask(questions, { signal }) : [];
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof MachineError)) throw error;
    answers = questions.map(() => ({ error: error.message }));
  }
  return tasks.map((task, index) => judge(task, places[index]?.map((place) => answers[place] as Answer) ?? []));
}

/** Checks that need the same facts, such as the list of packages, share one question. */
function gatherQuestions(tasks: readonly Task[]): { questions: Question[]; places: number[][] } {
  const questions: Question[] = [];
  const asked = new Map<string, number>();
  const places = tasks.map(({ kind, check, problem, isStep }) => {
    const own = (problem ? [] : kind.ask(check, isStep)).map((question) => {
      const key = JSON.stringify([question.probe, question.args, question.work]);
      if (!asked.has(key)) asked.set(key, questions.push(question) - 1);
      return asked.get(key) as number;
    });
    if (kind.acts) asked.clear();
    return own;
  });
  return { questions, places };
}

function judge({ kind, check, problem }: Task, answers: Answer[]): Verdict {
  const error = problem ?? answers.find((answer) => answer.error !== undefined)?.error;
  if (error !== undefined) return { error };
  try {
    const facts = answers.map((answer) => answer.value);
    return { failures: kind.judge(check, facts) };
  } catch (error) {
    // Bad facts from the guest, such as too deep JSON, must not lose the other verdicts.
    return { error: messageOf(error) };
  }
}

async function retryUntilPassed(task: Task, first: Verdict, context: CheckContext): Promise<Verdict> {
  const deadline = performance.now() + (parseDuration(task.check.within ?? 0) ?? 0);
  let verdict = first;
  while ((verdict.error !== undefined || verdict.failures.length > 0) && performance.now() < deadline) {
    await sleep(Math.min(PAUSE_MS, deadline - performance.now()), undefined, { signal: context.signal });
    [verdict = first] = await attempt([task], context);
  }
  return verdict;
}

function report(
  { name, check, location, derived, doubt }: Task,
  verdict: Verdict,
): { result: CheckResult; finding?: Finding } {
  const result = { name, ...location, ...(derived && { derived }) };
  if (verdict.error !== undefined) {
    const message = `could not be checked: ${shorten(verdict.error)}`;
    return {
      result: { ...result, outcome: 'errored', message },
      finding: newFinding('check-errored', location, `${name}: ${message}`),
    };
  }
  const { failures } = verdict;
  if (failures.length === 0) return { result: { ...result, outcome: 'passed' } };
  const waited = check.within === undefined ? '' : ` (tried for ${formatDuration(parseDuration(check.within) ?? 0)})`;
  const message = `${failures.map((failure) => failure.message).join('; ')}${waited}`;
  if (doubt) return { result: { ...result, outcome: 'skipped', message: `${message}: ${doubt.reason}` } };
  const evidence = [...new Set(failures.flatMap((failure) => failure.evidence || []))].join('\n');
  const fix = failures.find((failure) => failure.fix)?.fix ?? (derived ? DERIVED_FIX : undefined);
  return {
    result: { ...result, outcome: 'failed', message },
    finding: newFinding(derived ? 'config-check-failed' : 'check-failed', location, `${name}: ${message}`, {
      subject: { kind: 'check', names: namesIn(check) },
      evidence,
      ...(fix && { fix }),
    }),
  };
}

/** What a bootstrap would have to name in order to make this check pass: its subject, or the paths in it. */
function namesIn(check: Check): string[] {
  const subject = String(check[kindOf(check)?.key as keyof Check]);
  if (/^[a-z][\w.@+-]*$/i.test(subject)) return [subject.replace(/\.service$/, '')];
  return pathsIn(subject);
}
