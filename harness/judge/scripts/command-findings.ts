// Tells of a command that failed: at the line where the user wrote it, with the calls that led there.

import { posix } from 'node:path';
import type { RuleId } from '../../rules/catalogue.js';
import { commandsIn } from '../../shell/command.js';
import { does, NOT_FOUND } from '../../shell/programs.js';
import { clip, lastLines, shorten } from '../../source/excerpts.js';
import { type Finding, newFinding, type Subject } from '../../source/finding.js';
import { formatLocation, isSamePlace, type Location } from '../../source/location.js';
import type { Site } from '../../trace/flow/graph.js';
import { GAP } from '../../trace/patterns.js';
import { withDescendants } from '../../trace/records.js';
import type { Step } from '../../trace/steps.js';
import { variablesIn } from '../../trace/syntax.js';
import type { History } from '../history/history.js';
import { callsBy, lastWordsOf, type Place, type ScriptRun, withCallers } from '../history/runs.js';
import { causeIn } from '../known-errors.js';
import { refusedTo } from '../lacks/kernel.js';
import { kernelNeedOf, needsVm } from '../machine/needs-vm.js';

const MAX_CALLS_TOLD = 6;
const REPORTERS = { agent: 'Azure', ssh: 'Terraform' };
const NO_PROGRAM = 'check its name, and install it first; if an image of your own has it, add it with `guest.prepare`';
export const MAY_FAIL = 'mend the command, or add `|| true` if it may fail';

/** `lost` is the command after which a script went on, so that cloud-init never learnt of the failure. */
export function commandFailed(
  place: Place,
  { kind, now }: History,
  { lost, tries }: { lost?: Place; tries?: number } = {},
): Finding {
  const { step } = place;
  const output = outputOf(place);
  const evidence = lastLines(output, does(step.command, 'givesUp') ? 5 : undefined);
  const failed = `\`${quoteOf(step)}\` ${howItFailed(step)}`;
  // dash looks for a program before it forks, so only its complaint tells.
  const status = step.status ?? (step.site.kind === 'program' && /: not found$/m.test(output) ? NOT_FOUND : undefined);
  const subject: Subject = {
    kind: 'command',
    text: textOf(step),
    unreached: unreachedAfter(place, lost),
    words: [step.command.program, ...step.command.args].join(' '),
    status,
    during: [step.startedAt, step.endedAt ?? now],
  };
  const need = kind === 'container' ? (refusedTo(step) ?? kernelNeedOf(output, step.command)) : undefined;
  if (need) return needsVm(need, locationOf(step), `${failed}\n${evidence}`.trim(), subject);

  const cause = causeIn(output);
  const fetch = findFetch(place);
  const { deployed, process: { unit } = {} } = withCallers(place).at(-1)?.run ?? {};
  const reporter = unit ? 'systemd' : deployed ? REPORTERS[deployed.by] : 'cloud-init';
  const sentences = [
    `${failed}${tries && tries > 1 ? `, on each of ${tries} tries` : ''}${cause ? `: ${cause.why}` : ''}`,
    fetch && `it runs at ${formatLocation(locationOf(step))}, and this line fetched the script that failed`,
    howItRan(step),
    ...callsThatLedTo(place).slice(0, MAX_CALLS_TOLD),
    unit && `the unit ${unit} runs the script`,
    deployed && `${deployed.name} runs it${deployed.by === 'ssh' ? `, as ${deployed.user}` : ''}`,
    lost && `${reporter} does not report this: ${whyHidden(lost)}, so the cloud would hide it`,
  ];
  const retryFix = 'mend the command, and have the script fail after its last try';
  return newFinding('command-failed', locationOf(fetch ?? step), sentences.filter(Boolean).join('\n'), {
    subject,
    evidence,
    fix:
      cause?.fix ??
      (tries ? retryFix : status === NOT_FOUND && !step.site.isBackground ? NO_PROGRAM : lost && adviceFor(lost.step)),
  });
}

export function commandWarning(rule: RuleId, place: Place, what: string): Finding {
  const { step } = place;
  const fix = rule === 'command-printed-error' ? 'quote its variables, and use only what its shell has' : MAY_FAIL;
  return newFinding(rule, locationOf(step), [`\`${quoteOf(step)}\` ${what}`, ...callsThatLedTo(place)].join('\n'), {
    evidence: lastLines(step.output),
    fix: causeIn(step.output)?.fix ?? fix,
  });
}

/** `|| true` after a pipeline or a `$(...)` allows for all inside it too. */
function adviceFor({ site }: Step): string {
  return site.isBackground ? 'mend the command' : MAY_FAIL;
}

/** Where the user wrote the command: `retry make` rather than the `"$@"` in `retry`, and `die` rather than its `exit`. */
export function siteOf({ site, command, toldAt }: Step): Site {
  if (toldAt) return toldAt;
  const isGiven = (at: Site): boolean =>
    at.words.slice(1).some((word) => posix.basename(word.split(' ')[0] ?? '') === command.program);
  if (site.kind === 'unknown') for (let at = site.caller; at; at = at.caller) if (isGiven(at)) return at;
  const body = site.position?.statements ?? [];
  const isWholeBody = site.caller && site.position?.outer === site.caller.position;
  const onlyTells = (): boolean =>
    body
      .flatMap((statement) => commandsIn(statement))
      .every((each) => /log|err|tee/.test(each.program) || does(each, 'prints', 'idles', 'declares', 'givesUp'));
  // A function that only hands its arguments to one program is another name for that.
  const isAlias = body.length === 1 && body[0]?.command === site.node && variablesIn(site.node).includes('@');
  return site.caller && isWholeBody && (isAlias || (does(command, 'leaves') && onlyTells())) ? site.caller : site;
}

export function locationOf(step: Step): Location {
  const { source, node } = siteOf(step);
  return source.locate(node);
}

export function quoteOf(step: Step): string {
  const { source, node } = siteOf(step);
  return source.quote(node);
}

/** The whole statement, since its other commands did not do their work either. */
export function textOf(step: Step): string {
  const { source, node, position } = siteOf(step);
  const statement = position?.statements[position.index] ?? node;
  return clip(source.text.slice(statement.pos, statement.end));
}

/** `exit 1` prints nothing itself. The reason is what came just before. */
function outputOf(place: Place): string {
  const { run, step } = place;
  if (!does(step.command, 'givesUp')) return step.output;
  return lastWordsOf(place) || (step.endsShell?.shell === run.process ? (run.process.end?.output ?? '') : '');
}

function howItFailed({ status, process }: Step): string {
  const { signal } = process?.end ?? {};
  return signal ? `was killed by signal ${signal}` : status === undefined ? 'failed' : `failed with exit ${status}`;
}

/** What the text does not show. */
function howItRan({ process, site }: Step): string | undefined {
  const words = site.words.some((word) => word.includes(GAP)) ? process?.args?.join(' ').split('\n')[0] : undefined;
  const parts = [words && `as \`${shorten(words, 200)}\``, process?.user && `with user id ${process.user}`];
  return parts.some(Boolean)
    ? `it ran ${parts.filter(Boolean).join(', ')}${process?.user ? `, in ${process.folder}` : ''}`
    : undefined;
}

function callsThatLedTo(place: Place): string[] {
  const sentences: string[] = [];
  let last = locationOf(place.step);
  const tell = (call: Site, sentence: (at: string) => string): void => {
    const at = call.source.locate(call.node);
    if (!isSamePlace(at, last)) sentences.push(sentence(formatLocation(at)));
    last = at;
  };
  for (const { run, step } of withCallers(place)) {
    let site = run === place.run ? siteOf(step) : step.site;
    for (; site.caller; site = site.caller) {
      const { source, node } = site.caller;
      tell(site.caller, (at) => `this is in \`${source.quote(node)}\`, at ${at}`);
    }
    const what = run.name ? `line ${site.source.lineAt(site.node.pos)} of ${run.name}` : 'in a script';
    // The name under which a step's own script is saved means nothing to its author.
    const isSaved = run.caller?.run.deployed?.files?.some(({ path }) => path === run.name);
    if (run.caller?.step && !isSaved) tell(run.caller.step.site, (at) => `this is ${what}, which ${at} runs`);
  }
  return sentences;
}

function whyHidden({ run: { script, name }, step: { site } }: Place): string {
  if (site.isBackground) return 'nothing waits for a background job';
  if (site.isPiped) return 'a pipeline or a `$(...)` does not pass its status on';
  return script?.entries.length ? `only the last ${name} entry counts` : "only a script's last command counts";
}

/** The command that downloaded the script which this one ran, where that script is not the user's. */
function findFetch(place: Place): Step | undefined {
  const { run, step } = place;
  if (!step.process || callsBy(place).length > 0) return undefined;
  const path = withDescendants(step.process).find(({ script }) => script)?.script;
  const name = path && posix.basename(path);
  const earlier = run.steps.slice(0, run.steps.indexOf(step));
  const fetch = earlier.findLast((other) => name && does(other.command, 'fetches') && textOf(other).includes(name));
  return fetch && !isSamePlace(locationOf(fetch), locationOf(step)) ? fetch : undefined;
}

/** The rest of each script that ended at this command, up to the one that went on. */
function unreachedAfter(place: Place, lost?: Place): string {
  const restOf = (run: ScriptRun, step: Step): string => {
    let position = step.site.position;
    while (position?.outer) position = position.outer;
    return run.source.text.slice(position?.statements[position.index]?.pos ?? run.source.text.length);
  };
  const chain = withCallers(place);
  const wentOn = chain.findIndex(({ run }) => run === lost?.run);
  return chain
    .slice(0, wentOn < 0 ? undefined : wentOn)
    .map(({ run, step }) => restOf(run, step))
    .join('\n');
}
