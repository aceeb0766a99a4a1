import { nameDrivers } from '../../drivers/registry.js';
import { does, type Effect } from '../../shell/programs.js';
import { lastLines } from '../../source/excerpts.js';
import { type Finding, newFinding, saidAbout } from '../../source/finding.js';
import type { Location } from '../../source/location.js';
import { scriptsRun } from '../../trace/scripts.js';
import { stringAt } from '../../userdata/config-node.js';
import { findCommand } from '../../userdata/scripts.js';
import type { History } from '../history/history.js';
import { wasSignalled } from '../history/log.js';
import { callsBy, placesIn, type ScriptRun } from '../history/runs.js';
import { findKey, findMention } from '../mentions.js';
import { locationOf } from '../scripts/command-findings.js';
import { findTrigger } from '../scripts/shutdown-trigger.js';
import { explainConsole } from './console.js';
import { activityOf, explainHang } from './hang.js';

const LOCKS_OUT =
  /\bufw\b.*\benable|iptables.*(DROP|REJECT)|\bnft(ables)?\b|(Allow|Deny)(Users|Groups)|^\s*Port\s+\d|\b(stop|disable|mask|kill|pkill|killall|purge|remove)\b.*ssh|userdel|deluser|\bip .*\b(down|flush|del)\b|\bnetplan\b|networkctl down|ifdown/;
const BREAKS_PYTHON = /\b(rm|mv|ln|chmod|purge|remove|update-alternatives)\b.*python/;
const NO_SPACE = /No space left|quota exceeded/;
const DISABLES = /cloud-init\.disabled|cloud-init=disabled/;

/** A full disk is reported once, not for each write that failed on it. So is emergency mode, not for each unit. */
export function followsFrom(ending: readonly Finding[], finding: Finding): boolean {
  if (ending.some(({ rule }) => rule === 'emergency-mode')) return finding.subject?.kind === 'unit';
  return ending.some(({ rule }) => rule === 'disk-full') && NO_SPACE.test(saidAbout(finding));
}

/** How the boot ended, where that was not in the ordinary way. */
export function explainEnding(history: History): Finding[] {
  const { ending } = history;
  // A real machine's console can go on after cloud-init's end.
  const onConsole = explainConsole(history.isUnwatched ? { ...history, facts: undefined } : history);
  if (onConsole.length > 0 || ending === 'logs-end') return onConsole;
  if (ending === 'timed-out') return [explainHang(history), ...explainDisk(history)];
  if (ending === 'powered-off' || ending === 'crashed') return [explainPowerOff(history)];
  if (ending === 'locked-out') return [explainLockOut(history)];
  const broken = [...explainPython(history), ...explainDisk(history)];
  return broken.length > 0 ? broken : explainEarlyEnd(history);
}

function explainLockOut({ userData, lastError }: History): Finding {
  const location = findMention(userData, LOCKS_OUT) ?? findMention(userData, /sshd/) ?? userData.payload.origin;
  const message = 'the user-data locked the driver out of the guest, so nothing more could be checked';
  const fix = `keep SSH on port 22 open to the user \`ubuntu\`, or test on ${nameDrivers(({ login }) => !login)}, which need no SSH`;
  return newFinding('locked-out', location, message, { evidence: lastError, fix });
}

function explainPython({ ending, facts, userData }: History): Finding[] {
  if (ending !== 'no-python' && facts?.hasPython !== false) return [];
  const message = "the guest's /usr/bin/python3 no longer runs, so neither can cloud-init's next boot, nor the checks";
  const fix = 'leave the system Python alone, and install another beside it';
  return [
    newFinding('python-broken', findMention(userData, BREAKS_PYTHON) ?? userData.payload.origin, message, { fix }),
  ];
}

function explainDisk(history: History): Finding[] {
  const { facts, runs, userData } = history;
  const [full] = facts?.fullDisks ?? [];
  if (!full) return [];
  const location =
    runs.map(findFirstWriter).find(Boolean) ??
    findMention(userData, /\b(dd|fallocate)\b|\/dev\/(zero|urandom)/) ??
    activityOf(history)?.location;
  const message = `the guest's disk is full at ${full}, so cloud-init's logs and status may be incomplete`;
  const fix = 'write less, or raise `guest.disk`';
  return [newFinding('disk-full', location ?? userData.payload.origin, message, { fix })];
}

/** The first command that ran out of space. */
function findFirstWriter(run: ScriptRun): Location | undefined {
  const writer = placesIn(run).find((place) => NO_SPACE.test(place.step.output) && callsBy(place).length === 0);
  return writer && locationOf(writer.step);
}

/** cloud-init stopped before it finished. */
function explainEarlyEnd(history: History): Finding[] {
  const { facts, boots, status, userData, runs } = history;
  const boot = boots.at(-1);
  const isComplete = facts?.hasResult && !(boot && wasSignalled(boot));
  // After an error, only the code says that it is disabled too.
  if (status?.status === 'disabled' || status?.boot_status_code === 'disabled-by-marker-file') {
    const location = findMention(userData, DISABLES) ?? userData.payload.origin;
    const hasFinished =
      isComplete ||
      boots.length === 0 ||
      boots.some(({ spans }) => spans.some(({ module }) => module === 'final_message'));
    const message = hasFinished
      ? 'the user-data disabled cloud-init, so it does not run on later boots'
      : 'the user-data disabled cloud-init before its last stages, so they did not run';
    return [newFinding('cloud-init-disabled', location, message, { severity: hasFinished ? 'warning' : 'error' })];
  }
  if (isComplete) return [];
  const activity = activityOf(history);
  // Logs alone do not show that the machine went down.
  const effects: Effect[] = history.isUnwatched ? ['mayEndCloudInit', 'reboots', 'powersOff'] : ['mayEndCloudInit'];
  const killer = findCommand(userData.scripts, (command) => does(command, ...effects))?.location;
  const location = (activity?.isScript && runs.length > 0 ? activity.location : killer) ?? activity?.location;
  const isTheUsers = location !== undefined || scriptsRun(userData).length > 0;
  const message = `cloud-init was killed or stopped before it finished${activity ? `, during ${activity.what}` : ''}`;
  const journal = facts?.units.find(({ name }) => name.startsWith('cloud-'))?.journal;
  return [
    newFinding('cloud-init-died', isTheUsers ? (location ?? userData.payload.origin) : undefined, message, {
      evidence: lastLines(journal || (facts?.output ?? ''), 8),
      fault: isTheUsers ? undefined : 'machine',
    }),
  ];
}

function explainPowerOff(history: History): Finding {
  const { facts, boots, runs, userData, lastActivity } = history;
  const isAsked = /^(poweroff|halt)$/.test(stringAt(userData.config.root, 'power_state', 'mode') ?? '');
  const unread = facts
    ? ''
    : '; this driver cannot read the logs of a guest that is off, so the boot could not be judged';
  if (isAsked && (!facts || boots.at(-1)?.spans.some(({ module }) => module === 'power_state_change'))) {
    const message = `\`power_state\` powered the guest off, so no check could run${unread}`;
    return newFinding('guest-powered-off', findKey(userData, ['power_state']), message, {
      ...(facts ? { severity: 'warning' } : { fault: 'machine' }),
      fix: 'to check the guest, test with `mode: reboot` or a `condition` that is false',
    });
  }
  const trigger = runs.map(findTrigger).findLast(Boolean);
  const location =
    (trigger && locationOf(trigger.step)) ??
    findCommand(userData.scripts, (command) => does(command, 'powersOff'))?.location ??
    findMention(userData, /\b(poweroff|halt|shutdown|init 0)\b/) ??
    activityOf(history)?.location;
  return newFinding('guest-powered-off', location, `the guest powered off, so no check could run${unread}`, {
    evidence: !facts && lastActivity ? `last seen running: ${lastActivity}` : undefined,
    fault: location ? undefined : 'machine',
  });
}
