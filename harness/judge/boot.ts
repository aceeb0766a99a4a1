import type { BootEvidence } from '../observe/evidence.js';
import type { FollowUps } from '../observe/follow-ups.js';
import { shorten } from '../source/excerpts.js';
import { type Finding, hasError } from '../source/finding.js';
import type { GuestInfo, TimelineEntry } from '../source/result.js';
import { explainMessages, problemsToExplain } from './cloud-init/messages.js';
import { isSchemaFailure } from './cloud-init/schema.js';
import { explainSilence } from './cloud-init/silence.js';
import { explainSteps, logOfSteps, notesOnSteps } from './deployment/outcomes.js';
import { findRaces, notesOnRaces } from './deployment/races.js';
import { withoutRepeats } from './findings.js';
import { type BootstrapClock, bootstrapClock } from './history/clock.js';
import { type BootExpectation, type History, readHistory } from './history/history.js';
import { notesOnIncluded } from './history/included.js';
import { versionIn } from './history/log.js';
import { osReleaseField } from './image/guest.js';
import { blameGuestImage, explainSkippedModules, thingsToLookFor } from './image/guest-lacks.js';
import { explainOnlyInGuest } from './image/only-in-guest.js';
import { doubtPackages } from './image/other-archive.js';
import { blameEmptyPackages } from './lacks/empty-packages.js';
import { notesOnRefusals } from './lacks/late-refusals.js';
import { blameDownloads, mirrorFollowUp } from './lacks/mirror.js';
import { blameNetwork } from './lacks/network.js';
import { markMisspeltPrograms, missingProgramIn } from './lacks/slips.js';
import { checkBudget } from './machine/budget.js';
import { explainConsole } from './machine/console.js';
import { explainEnding, followsFrom } from './machine/ending.js';
import { explainUnusableImage, warnAboutImage } from './machine/image.js';
import { explainLogEnds } from './machine/log-ends.js';
import { explainKernelConfig } from './machine/needs-vm.js';
import { explainUnits } from './machine/units.js';
import { imageNotes, notesOn } from './notes.js';
import { explainCommands, explainUnitScript } from './scripts/commands.js';
import { explainPrinted } from './scripts/printed.js';
import { explainCutOffs } from './scripts/reboots.js';
import { warnOfUnseen } from './scripts/unseen.js';
import { explainUntracedScripts } from './scripts/untraced.js';
import { timelineOf } from './timeline.js';

const LONGEST_NAME = 80;

export interface BootVerdict {
  findings: Finding[];
  notes: string[];
  background: string[];
  timeline: TimelineEntry[];
  history: History;
  /** The timeline's clock. */
  clock: BootstrapClock;
  system: Pick<GuestInfo, 'os' | 'arch' | 'cloud_init' | 'datasource'>;
  /** cloud-init's status, for the run's folder. */
  files: Record<string, string>;
  /** cloud-init has ended and the guest is up to stay, so checks mean something. */
  isUp: boolean;
  /** What the guest should still be asked, before this is judged again. */
  followUps?: FollowUps;
}

/** Judges a boot and the reboots that it led to, from the evidence alone. */
export function judgeBoot(evidence: BootEvidence, expectation: BootExpectation): BootVerdict {
  const history = readHistory(evidence, expectation);
  const { facts, status, mirror, userData } = history;
  const timeline = timelineOf(history);
  const files = { ...(status && facts?.status && { 'status.json': facts.status }), ...logOfSteps(history) };
  const seen = { history, timeline, clock: bootstrapClock(history), system: systemOf(history), files };
  const unusable = explainConsole(history).length === 0 && explainUnusableImage(history);
  if (unusable) return { ...seen, findings: [unusable], notes: [], background: [], isUp: false };

  const messages = explainMessages(history);
  const untraced = explainUntracedScripts(history);
  const units = explainUnits(history, [
    ...warnAboutImage(history),
    ...explainKernelConfig(history),
    ...messages.findings,
    ...history.runs.flatMap((run) => (run.deployed?.mayFail ? [] : explainCommands(run, history))),
    ...explainSteps(history),
    ...history.unitRuns.flatMap((run) => explainUnitScript(run, history)),
    ...explainPrinted(history, [...messages.findings, ...untraced.findings]),
    ...untraced.findings,
    ...explainCutOffs(history),
    ...explainOnlyInGuest(history),
    ...explainSkippedModules(history),
  ]);
  const ending = explainEnding(history);
  const found = withoutRepeats([
    ...units.findings.filter((finding) => !followsFrom(ending, finding)),
    ...ending,
    ...(hasError([...units.findings, ...ending]) ? [] : explainSilence(history)),
    ...(hasError(ending) ? [] : explainLogEnds(history, hasError(units.findings))),
    ...findRaces(history),
    ...warnOfUnseen(history),
    ...checkBudget(timeline, history),
  ]);
  const ofImage = blameGuestImage(blameEmptyPackages(found, history), history);
  const network = blameNetwork(mirror ? blameDownloads(ofImage, mirror, userData) : ofImage, history);
  const untold = messages.imageMessages.filter((said) => !found.some(({ evidence }) => evidence?.includes(said)));
  return {
    ...seen,
    findings: doubtPackages(markMisspeltPrograms(network.findings, history.programs), history),
    notes: [
      ...notesOn(history),
      ...notesOnRefusals(network.findings, history),
      ...notesOnIncluded(found, history),
      ...notesOnSteps(history),
      ...notesOnRaces(history),
      ...network.notes,
    ],
    background: imageNotes([...untold, ...untraced.imageScripts, ...units.imageUnits], history),
    isUp: history.ending === 'ended' && !hasError(ending),
    followUps: followUpsFor(found, history),
  };
}

function followUpsFor(findings: readonly Finding[], history: History): FollowUps | undefined {
  if (!history.reached || (history.ending !== 'ended' && history.ending !== 'timed-out')) return undefined;
  const complaints = problemsToExplain(history).some(isSchemaFailure);
  const mirror = mirrorFollowUp(findings, history.userData, history.servedHosts);
  const things = thingsToLookFor(findings, history);
  const programs = findings.some(missingProgramIn);
  return complaints || mirror || things || programs ? { complaints, mirror, things, programs } : undefined;
}

function systemOf(history: History): BootVerdict['system'] {
  const { facts, boots, datasource } = history;
  const field = (key: string): string | undefined => osReleaseField(history, key);
  const os = [field('NAME')?.replace(' GNU/Linux', ''), field('VERSION_ID')].filter(Boolean).join(' ');
  const known = Object.entries({ os, arch: facts?.arch, cloud_init: versionIn(boots), datasource }).flatMap(
    ([key, value]) => (value ? [[key, shorten(value, LONGEST_NAME)]] : []),
  );
  return Object.fromEntries(known);
}
