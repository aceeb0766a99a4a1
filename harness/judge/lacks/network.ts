// A host that the guest cannot reach says nothing about the user-data, whichever client asked and whatever it said.
import { does } from '../../shell/programs.js';
import { type Finding, newFinding, referenceTo, type Subject, saidAbout } from '../../source/finding.js';
import { isSamePlace, type Location } from '../../source/location.js';
import { keysOf } from '../cloud-init/attribution.js';
import { commandsRun, programsUnder, type RanCommand } from '../history/commands.js';
import type { History } from '../history/history.js';
import { findKey, findMention, wholeWord } from '../mentions.js';
import { howToSupply } from './supply.js';
import { type Attempt, attemptsIn } from './traffic.js';

/** A packet can leave just before the process that sent it is seen to start a program. */
const SLACK_SECONDS = 0.002;
const MAX_HOSTS = 50;
const MAX_ROOTS = 20;

/** One place of the user-data that asked for hosts in vain. */
interface Asker {
  location?: Location;
  command?: RanCommand;
  attempts: Attempt[];
}

/** Adds `no-route` wherever the bootstrap asked for a host in vain, in place of what failed there of it. */
export function blameNetwork(findings: readonly Finding[], history: History): { findings: Finding[]; notes: string[] } {
  const seen = attemptsIn(history);
  if (seen.length === 0) return { findings: [...findings], notes: [] };
  const commands = commandsRun(history).filter(({ process }) => process);
  const all = seen.filter((attempt) => !isAsideOfAz(attempt, commands));
  const hosts = [...new Set(all.map(({ host }) => host))].slice(0, MAX_HOSTS);
  const mentions = new Map(hosts.map((host) => [host, findMention(history.userData, wholeWord(host))]));
  // The image's own agents ask for their vendor's hosts whatever the user-data says.
  const isTheUsers = (host: string): boolean => {
    const { time = 0 } = all.find((attempt) => attempt.host === host) ?? {};
    const isBusy = commands.some((one) => covers([one.startedAt, one.endedAt], time)) || keyAt(time, history);
    return Boolean(mentions.get(host) || isBusy || findings.some((finding) => cameOf(finding, { host, time })));
  };
  const own = new Set(hosts.filter(isTheUsers));
  const attempts = all.filter(({ host }) => own.has(host));
  const lacks = attempts.filter(({ isLacked }) => isLacked);

  const askers = new Map<string, Asker>();
  const add = (attempt: Attempt, location: Location | undefined, command?: RanCommand): void => {
    const key = `${location?.file}:${location?.line}`;
    if (!askers.has(key) && askers.size < MAX_ROOTS) askers.set(key, { location, command, attempts: [] });
    askers.get(key)?.attempts.push(attempt);
  };
  const failures = findings.filter(({ severity, fault }) => severity === 'error' && !fault);
  for (const attempt of lacks) {
    const mention = mentions.get(attempt.host);
    const command = askerAmong(commands, attempt, mention !== undefined);
    const failure = failures.find((finding) => cameOf(finding, attempt));
    if (command) add(attempt, command.location, command);
    else if (failure) add(attempt, (failure.subject?.kind !== 'unit' && mention) || placeOf(failure));
    else if (mention && keyAt(attempt.time, history)) add(attempt, mention);
  }

  const roots = new Map([...askers.values()].map((asker) => [asker, noRoute(asker, findings, history)]));
  const rest = findings.flatMap((finding) => {
    const isCommand = finding.rule.startsWith('command-') || finding.rule === 'script-failed';
    const [asker, root] =
      [...roots].find(([one]) => one.attempts.some((attempt) => cameOf(finding, attempt, one.command))) ??
      [...roots].find(([{ command }]) => isCommand && command && isSamePlace(command.location, finding)) ??
      [];
    // Another command that failed at that very moment has its own reason.
    const isBeside = isCommand && asker?.command && !isSamePlace(asker.command.location, finding);
    if (!root || finding.fault || (isBeside && finding.subject?.during?.[0] !== asker?.command?.startedAt))
      return finding;
    if (isCommand && isSamePlace(root, finding)) return [];
    return finding.severity === 'error' ? { ...finding, fault: 'machine' as const, caused_by: referenceTo(root) } : [];
  });
  const told = new Set([...askers.values()].flatMap(({ attempts }) => attempts.map(({ host }) => host)));
  const untold = lacks.filter(({ host }) => !told.has(host));
  const reached = attempts.filter(({ isReached, host }) => isReached && /[a-z]/.test(host) && !host.includes(':'));
  const list = (some: Attempt[]): string => [...new Set(some.map(({ host }) => host))].join(', ');
  return {
    findings: [...roots.values(), ...rest],
    notes: [
      ...(reached.length > 0 && !history.isIsolated ? [`the boot depended on ${list(reached)}`] : []),
      ...(untold.length > 0 ? [`the guest could not reach ${list(untold)}, and nothing failed of that`] : []),
    ],
  };
}

/** `az` looks for a newer version of itself and leaves a process to send telemetry. It never fails of either. */
function isAsideOfAz({ host, time }: Attempt, commands: readonly RanCommand[]): boolean {
  if (host === 'dc.services.visualstudio.com') return true;
  if (host !== 'raw.githubusercontent.com') return false;
  const running = commands.filter(({ startedAt, endedAt }) => covers([startedAt, endedAt], time));
  const words = running.flatMap((command) => programsUnder(command).flatMap(({ program, args }) => [program, ...args]));
  return words.some((word) => /(^|\/)az$|^azure\.cli$/.test(word)) && !words.some((word) => word.includes(host));
}

function covers([start, end]: readonly [number, number], time: number): boolean {
  return start - SLACK_SECONDS <= time && time <= end + SLACK_SECONDS;
}

function cameOf(finding: Finding, { host, time }: Pick<Attempt, 'host' | 'time'>, asker?: RanCommand): boolean {
  const { subject, rule } = finding;
  const isNamed = (): boolean => wholeWord(host).test(saidAbout(finding));
  // Units fail at any time, also while one of cloud-init's commands asks for a host.
  const isOthers = subject?.kind === 'unit' && asker && !asker.isRepeated && namesHost(asker, host);
  if (subject?.during && covers(subject.during, time) && !isOthers) return true;
  return (subject?.kind === 'unit' || subject?.kind === 'package' || rule === 'include-failed') && isNamed();
}

/** The key of the module that was at work for the user-data. */
function keyAt(time: number, { boots, userData, now }: History): Location | undefined {
  const span = boots
    .flatMap(({ spans }) => spans)
    .findLast(({ module, start, end = now }) => module && covers([start, end], time));
  if (span?.module?.startsWith('scripts_')) return userData.payload.origin;
  return span?.module ? findKey(userData, keysOf(span.module)) : undefined;
}

/** The command that names the host, or else one that failed. One that did without a host that the user-data never names asked of its own accord. */
function askerAmong(
  commands: readonly RanCommand[],
  { host, time }: Attempt,
  isMentioned: boolean,
): RanCommand | undefined {
  const running = commands.filter(({ startedAt, endedAt }) => covers([startedAt, endedAt], time));
  const mayAsk = running.filter((command) => does(command, 'fetches') || !does(command, 'runsNoCode', 'idles'));
  return (
    running.findLast((command) => namesHost(command, host)) ??
    mayAsk.findLast(({ hasFailed }) => hasFailed) ??
    (isMentioned ? mayAsk.at(-1) : undefined)
  );
}

function namesHost(command: RanCommand, host: string): boolean {
  return programsUnder(command).some(({ args }) => args.some((arg) => arg.toLowerCase().includes(host)));
}

function noRoute({ location, command, attempts }: Asker, findings: readonly Finding[], history: History): Finding {
  const hosts = [...new Set(attempts.map(({ host }) => host))];
  const failed = findings.filter(({ subject, fault }) => subject?.kind === 'command' && !fault);
  const failure = failed.findLast((finding) => isSamePlace(finding, location ?? {}));
  const { time = 0 } = attempts[0] ?? {};
  const isSilent = command && !failure;
  const isUnresolved = attempts.some(({ host }) => attempts.every((one) => one.host !== host || one.isLookUp));
  const doubt = isUnresolved ? '\nwhether that name exists cannot be told here, so check its spelling' : '';
  const message = `${command ? `\`${command.text}\`` : 'this'} needs ${hosts.slice(0, 5).join(', ')}, to which the guest has no route${doubt}${isSilent ? '\nthe script went on without it, so nothing behind it was tested' : ''}`;
  const text = command?.statement ?? '';
  const { fix, wanted } = howToSupply(attempts, command, findings, history);
  const subject: Subject = {
    kind: 'command',
    text,
    during: [time, time],
    ...(command && failure?.subject?.kind === 'command' && failure.subject),
    words: command && wordsOf(command, history),
    wanted,
  };
  const evidence =
    command?.process?.end?.output
      ?.replace(/.*\r(?!\n)/g, '')
      .trim()
      .split('\n')
      .slice(-3)
      .join('\n') || failure?.evidence;
  return newFinding('no-route', location, message, { subject, evidence, fix });
}

/** Its arguments, and any code of the user's in another language that it ran. */
function wordsOf(command: RanCommand, { userData }: History): string {
  const words = command.process?.args ?? command.args;
  const files = userData.files.filter(({ path }) => path && words.includes(path));
  return [words.join(' '), command.input, ...files.map(({ content }) => content?.text ?? '')].join('\n');
}

function placeOf({ file, line }: Finding): Location | undefined {
  return file ? { file, line } : undefined;
}
