// Nothing in the cloud waits for cloud-init. A step that needs its later work, and does not wait, passes only on some days.

import { does } from '../../shell/programs.js';
import type { DeploymentStep } from '../../source/deployment.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { formatLocation } from '../../source/location.js';
import { itemsAt, nodeAt, stringAt } from '../../userdata/config-node.js';
import { TICK_SECONDS } from '../history/clock.js';
import type { History } from '../history/history.js';
import { type Act, actsOf } from './acts.js';
import { LateWork, type Need } from './late-work.js';
import { stepsOf } from './outcomes.js';

const CLOUD_INIT_ENDS = /\bboot-finished\b|\bresult\.json\b|\bcloud-(init|final)\b/;
const LOCK = /\/(dpkg|apt)\/.*lock|^(apt|apt-get|dpkg)$/;
const FIX_OF_A_PLAY = 'begin the play with the task `wait_for: {path: /var/lib/cloud/instance/boot-finished}`';
const FIX = 'begin with `cloud-init status --wait`, with `|| [ $? -eq 2 ]` to let its mere warnings pass';

/** What a step has made sure of so far, itself or through those before it. */
interface Assured {
  /** All that was made by then is there. */
  until: number;
  /** The lock was seen free, though cloud-init may take it again. */
  sawLockFree: boolean;
  /** It has installed packages itself. */
  hasInstalled: boolean;
  folders: string[];
}

interface Race {
  act: Act;
  need: Need;
  /** It loses only if it starts at an unlucky moment. */
  isNarrow?: boolean;
}

export function findRaces(history: History): Finding[] {
  if (!history.rehearsal?.made) return [];
  const work = new LateWork(history);
  const assured = new Map<string, Assured>();
  return stepsOf(history).flatMap((step, index) => {
    const earlier = step.after.flatMap((name) => assured.get(name) ?? []);
    const own: Assured = {
      until: Math.max(0, ...earlier.map(({ until }) => until)),
      sawLockFree: earlier.some(({ sawLockFree }) => sawLockFree),
      hasInstalled: earlier.some(({ hasInstalled }) => hasInstalled),
      folders: [...new Set(earlier.flatMap(({ folders }) => folders))],
    };
    assured.set(step.name, own);
    const found = actsOf(step, index, history).flatMap((act) => racesIn(act, own, work, step, history));
    const race = found.find(({ isNarrow }) => !isNarrow) ?? found[0];
    // One wait mends all that comes after it.
    if (race && !race.isNarrow) own.until = Number.POSITIVE_INFINITY;
    return race ? describe(race, step) : [];
  });
}

export function notesOnRaces({ rehearsal, traced, facts, userData }: History): string[] {
  const hasRun = rehearsal && (facts?.steps?.length || rehearsal.onHost.length);
  if (!hasRun || userData.payload.bytes.length === 0 || (rehearsal.made && traced)) return [];
  return ['not checked: whether an extension or a provisioner races with cloud-init'];
}

/** Also notes what the act makes sure of. */
function racesIn(act: Act, assured: Assured, work: LateWork, step: DeploymentStep, history: History): Race[] {
  const { command, programs, paths, isRetried } = act;
  const words = programs.flatMap(({ program, args }) => [program, ...args]);
  const waitsForAll =
    programs.some((program) => does(program, 'waitsForCloudInit', 'waitsForBoot')) ||
    (isRetried && [...words, ...paths].some((word) => CLOUD_INIT_ENDS.test(word)));
  if (waitsForAll) assured.until = Number.POSITIVE_INFINITY;
  if (does(command, 'makesFolders')) assured.folders.push(...paths);
  const isSure = ({ time, path, isFromPackage }: Need): boolean =>
    time <= assured.until + TICK_SECONDS ||
    (isFromPackage === true && assured.hasInstalled) ||
    assured.folders.some((folder) => `${folder}/`.startsWith(`${path}/`));
  const needs = work.neededBy(act).filter((need) => !isSure(need) && !(need.path && command.program === 'rm'));
  const installer = programs.find((program) => does(program, 'managesPackages') && !does(program, 'asks'));
  const races: Race[] = isRetried ? [] : needs.map((need) => ({ act, need }));
  if (isRetried) {
    assured.until = Math.max(assured.until, ...needs.map(({ time }) => time));
    assured.sawLockFree ||= installer !== undefined || [...words, ...paths].some((word) => LOCK.test(word));
  } else if (installer && work.lock && !isSure(work.lock)) {
    // The lock on the lists of packages is never waited for.
    const waits = installer.args.some((arg) => /Lock::Timeout/i.test(arg));
    const isNarrow = waits || assured.sawLockFree;
    if (!waits || installer.args.includes('update')) races.push({ act, need: work.lock, isNarrow });
  }
  assured.hasInstalled ||= installer?.args.includes('install') ?? false;
  const early = step.by === 'agent' && !isRetried && assured.until === 0 ? listedUserIn(act, history) : undefined;
  return early ? [...races, { act, need: early, isNarrow: true }] : races;
}

/** `users` is done before sshd starts. That it is done before Azure's agent starts depends on the image. */
function listedUserIn({ programs }: Act, { userData }: History): Need | undefined {
  const named = programs
    .filter((one) => does(one, 'namesAccounts'))
    .flatMap(({ args }) => args.join(':').split(/[:,=]/));
  for (const user of itemsAt(userData.config.root, 'users')) {
    const name = stringAt(user, 'name') ?? stringAt(user);
    const madeAt = (nodeAt(user, 'name') ?? user).location;
    if (name && named.includes(name)) return { what: `the account ${name}`, time: 0, madeAt };
  }
  return undefined;
}

function describe({ act, need, isNarrow }: Race, { name, by }: DeploymentStep): Finding {
  const at = formatLocation(need.madeAt);
  const clause = need.what.endsWith(' lock')
    ? `which the user-data holds at ${at}`
    : `which the user-data ${need.isChange ? 'changes' : 'makes'} at ${at}`;
  const message = `${act.text} needs ${need.what}, ${clause}
${name} does not wait for cloud-init, so it ${isNarrow ? 'may fail on some days' : 'works only on the days when cloud-init is first'}`;
  return newFinding('step-races', act.location, message, {
    fix: by === 'host' ? FIX_OF_A_PLAY : FIX,
    ...(isNarrow && { severity: 'warning' }),
  });
}
