import { moduleName } from '../../observe/module-names.js';
import { clip } from '../../source/excerpts.js';
import { type History, wentDownAfter } from '../history/history.js';
import { type Boot, isSignal, type LogRecord } from '../history/log.js';
import type { Status } from '../history/status.js';
import { findTrigger } from '../scripts/shutdown-trigger.js';
import { exceptionIn, plainWords, wordsOfKeyError } from './python-text.js';

/** A warning or an error of cloud-init's own. */
export interface Problem {
  level: string;
  text: string;
  /** What the exception behind it said. */
  exception?: string;
  module?: string;
  /** The step that was under way, such as `init-network/consume-user-data`. */
  step?: string;
  /** cloud-init had not looked at the user-data yet. */
  isEarly: boolean;
  /** cloud-init was being ended. */
  isLate: boolean;
  /** The log of the module's run. */
  context: readonly LogRecord[];
}

/** Limit: cloud-init's warnings that are judged. */
const MAX_PROBLEMS = 500;
const QUIET_LEVELS = new Set(['TRACE', 'DEBUG', 'INFO']);
/** How cloud-init takes a reboot. What a reboot cut off, and a cloud-init that was killed, have their own findings. */
const GOING_DOWN =
  /received SIG|^Received signal|Rebooting after upgrade|^sys\.exit\(\d+\) called|^Failed due to systemd unit failure/;
/** The files of cloud-init that find the datasource and bring up the network for it. */
const SEEKS_DATASOURCE = /^(DataSource|url_helper|azure|imds|ec2|openstack|dhcp|ephemeral|netplan|activators)/;
/** What the code that all datasources share says of them. */
const OF_DATASOURCE = /^Getting data from |^No instance datasource found|DataSourceNotFoundException/;
const OF_USER_DATA = /user-?data|yaml|cloud.config|jinja/i;

/** From the log, which remembers every boot, and from the status for what the log has lost. */
export function problemsIn(history: History): Problem[] {
  const { boots, status } = history;
  const logged = boots
    .flatMap((boot, index) => problemsInBoot(boot, index === 0, beginningOfTheEnd(index + 1, history)))
    .slice(0, MAX_PROBLEMS);
  return [...logged, ...(status ? problemsOnlyIn(status, logged) : [])].filter(
    (problem) => !problem.isLate && !GOING_DOWN.test(problem.text) && !isPreview(problem, logged),
  );
}

function problemsOnlyIn(status: Status, logged: readonly Problem[]): Problem[] {
  const texts = new Set(logged.map(({ text }) => text.trim()));
  const modules = new Set(logged.map(({ module }) => module));
  const unlogged = { isEarly: false, isLate: false, context: [] };
  const errors = status.errors.slice(0, MAX_PROBLEMS).flatMap((whole): Problem[] => {
    const error = clip(whole);
    const [, name, type, said = error] = /^\('([\w-]+)', (\w+)\(['"]?([\s\S]*?)['"]?\)\)$/.exec(error) ?? [];
    const text = type === 'KeyError' ? wordsOfKeyError(said) : said.replaceAll('\\n', '\n');
    const module = moduleName(name);
    const isLogged = module ? modules.has(module) : logged.some(isCrash);
    return isLogged ? [] : [{ ...unlogged, level: 'ERROR', module, text }];
  });
  const ofFirstStage = new Set(Object.values(status['init-local']?.recoverable_errors ?? {}).flat());
  const warnings = Object.entries(status.recoverable_errors)
    .flatMap(([level, messages]) => messages.map((text) => ({ level, text })))
    .slice(0, MAX_PROBLEMS)
    .map(({ level, text }) => ({
      ...unlogged,
      level,
      text: clip(text),
      isEarly: ofFirstStage.has(text) && !OF_USER_DATA.test(text),
    }))
    .filter(({ text }) => !texts.has(text.trim()));
  return [...errors, ...warnings];
}

/** The first stage reads the user-data too, and logs the same complaints as the next. */
function isPreview({ text, step }: Problem, logged: readonly Problem[]): boolean {
  const isDropped = (problem: Problem, index: number): boolean =>
    problem.text === text &&
    problem.step !== step &&
    (logged[index + 1]?.text.startsWith('Failed at merging') ?? false);
  return (
    text.startsWith('Unexpected failure parsing userdata') ||
    (text.startsWith('Failed loading yaml') && logged.some(isDropped))
  );
}

/** When a signal or a script's shutdown came. Problems after that are ignored. */
function beginningOfTheEnd(boot: number, history: History): number {
  const signal = history.boots[boot - 1]?.records.find(isSignal)?.time;
  const runs = wentDownAfter(boot, history) ? history.runs.filter((run) => run.boot === boot) : [];
  return Math.min(...runs.flatMap((run) => findTrigger(run)?.step.startedAt ?? []), signal ?? Number.POSITIVE_INFINITY);
}

function problemsInBoot({ records, spans }: Boot, isFirst: boolean, endsAt: number): Problem[] {
  // A console, or a piece of a log, has the warnings without the steps.
  const hasSteps = spans.some(({ name }) => name.startsWith('init'));
  const reading = records.findIndex(({ span }) => span?.name.endsWith('/consume-user-data'));
  const [local, next = records.length] = records.flatMap(({ text }, index) =>
    text.startsWith('Cloud-init v. ') ? index : [],
  );
  const isLocal = (index: number): boolean =>
    index < next && records[local ?? -1]?.text.includes("'init-local'") === true;
  const isBefore = (record: LogRecord, index: number): boolean =>
    hasSteps
      ? reading < 0 || index < reading
      : seeksDatasource(record) || (isLocal(index) && !OF_USER_DATA.test(record.text));
  return records.flatMap((record, index) => {
    const { level, text, span, time } = record;
    const module = span?.module ?? (hasSteps ? undefined : record.module);
    if (QUIET_LEVELS.has(level)) return [];
    const [message = '', inline] = text.split('\nTraceback (most recent call last):');
    const next = records[index + 1]?.text ?? '';
    const traceback = inline === undefined ? (next.startsWith(`${text}\nTraceback`) ? next : undefined) : text;
    return {
      level,
      // The output announces a stage's traceback with two more lines.
      text: message.replace(/\nfailed run of stage .*\n-+$/, ''),
      exception: traceback && exceptionIn(traceback),
      module,
      step: span?.name,
      isLate: time >= endsAt,
      isEarly: isFirst && isBefore(record, index) && !module,
      get context(): LogRecord[] {
        return span?.module ? records.filter((record) => record.span === span) : [];
      },
    };
  });
}

/** A warning or an error of the search for a datasource. */
export function seeksDatasource({ writer, level, text }: LogRecord): boolean {
  return !QUIET_LEVELS.has(level) && (SEEKS_DATASOURCE.test(writer) || OF_DATASOURCE.test(text));
}

/** A whole stage ended in an exception. */
export function isCrash({ text }: Problem): boolean {
  return /^failed (run of )?stage /.test(text);
}

/** All that a problem says. */
export function wordsOfProblem({ text, exception }: Problem): string {
  if (!exception || text.includes(exception.trim())) return plainWords(text);
  return /^Running module .* failed$/.test(text)
    ? plainWords(exception)
    : `${plainWords(text)}: ${plainWords(exception)}`;
}
