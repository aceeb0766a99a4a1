// What the cloud's image has and this guest lacks is not the config's fault.
import { packageWith, type Thing } from '../../distros/contents.js';
import type { Distro } from '../../distros/distro.js';
import { isSameRelease, titleOfDistro } from '../../distros/distros.js';
import { SELINUX_SWITCH } from '../../distros/red-hat.js';
import { DEFAULT_RELEASE, UBUNTU } from '../../distros/ubuntu.js';
import { DRIVERS } from '../../drivers/registry.js';
import { does } from '../../shell/programs.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { isSamePlace } from '../../source/location.js';
import { nodeAt, walkConfig } from '../../userdata/config-node.js';
import { keysOf } from '../cloud-init/attribution.js';
import { commandsRun, type RanCommand } from '../history/commands.js';
import type { History } from '../history/history.js';
import { findKey } from '../mentions.js';
import { distroOfGuest } from './guest.js';
import { thingsMissedBy } from './missed.js';

const MAX_THINGS = 200;

/** A failure that names something of the cloud's image. `others` are the rest of what it names. */
interface Suspect {
  finding: Finding;
  ofImage: Thing[];
  others: Thing[];
}

/** What to ask the guest, where a failure may be for want of something that the cloud has. */
export function thingsToLookFor(findings: readonly Finding[], history: History): Thing[] | undefined {
  const named = suspectsAmong(findings, history).flatMap(({ ofImage, others }) => [...ofImage, ...others]);
  if (named.length === 0) return undefined;
  const mark = history.cloudImage?.contents.mark;
  const things = [...(mark ? [{ kind: 'path', name: mark } as const] : []), ...named];
  const askable = things.filter(({ kind }) => kind !== 'package');
  return [...new Map(askable.map((thing) => [keyOf(thing), thing])).values()].slice(0, MAX_THINGS);
}

/** Replaces each failure that came of the guest's image alone. */
export function blameGuestImage(findings: readonly Finding[], history: History): Finding[] {
  const { cloudImage: image, absent } = history;
  const guest = distroOfGuest(history);
  if (!image || !guest) return [...findings];
  const told = absent ? excuseLacks(findings, history, image, guest) : findings;
  if (isSameRelease(image, guest)) return [...told];
  const doubt = `it was sought in the archive of ${titleOfDistro(guest)}, which stood in for ${titleOfDistro(image)}`;
  return told.map((finding) =>
    finding.rule === 'package-not-found'
      ? { ...finding, evidence: `${finding.evidence ?? ''}\n${doubt}`.trim() }
      : finding,
  );
}

function excuseLacks(findings: readonly Finding[], history: History, image: Distro, guest: Distro): readonly Finding[] {
  const { absent = [] } = history;
  // A package manager has said itself which packages it does not know.
  const isAbsent = (thing: Thing): boolean => thing.kind === 'package' || absent.includes(keyOf(thing));
  const { mark } = image.contents;
  if (mark && isSameRelease(image, guest) && !isAbsent({ kind: 'path', name: mark })) return findings;

  const suspects = suspectsAmong(findings, history);
  return findings.map((finding) => {
    const { ofImage = [], others = [] } = suspects.find((suspect) => suspect.finding === finding) ?? {};
    const lacked = ofImage.find(isAbsent);
    // With a misspelt name beside it, the cloud would fail too.
    const failsAnyway = others.some((other) => other.kind === lacked?.kind && isAbsent(other));
    if (!lacked || failsAnyway) return finding;
    const { file, line, subject, message, evidence = '' } = finding;
    const what = lacked.name === SELINUX_SWITCH ? 'SELinux' : `the ${lacked.kind} \`${lacked.name}\``;
    return {
      ...guestLacks(what, image, guest),
      file,
      line,
      subject,
      evidence: `${message.split('\n')[0]}\n${evidence}`.trim(),
    };
  });
}

/** The keys that the cloud would act on, and this guest's cloud-init passed over without a warning. */
export function explainSkippedModules(history: History): Finding[] {
  const { cloudImage: image, userData, boots, ending } = history;
  const guest = distroOfGuest(history);
  const ran = new Set(boots.flatMap(({ spans }) => spans.map(({ module }) => module)));
  const hasOwnList = findKey(userData, ['cloud_init_modules', 'cloud_config_modules', 'cloud_final_modules']);
  if (!image || !guest || guest.id === image.id || ending !== 'ended' || !ran.has('final_message') || hasOwnList)
    return [];
  return image.contents.modules
    .filter((module) => !ran.has(module))
    .flatMap((module) => {
      const key = keysOf(module).find((each) => {
        const node = nodeAt(userData.config.root, each);
        return node && [...walkConfig(node)].some(([inner]) => inner.kind === 'scalar' && inner.value);
      });
      const finding = guestLacks(`cloud-init's ${module} module`, image, guest);
      // Later commands may count on what snaps bring.
      const subject = module === 'snap' ? ({ kind: 'package' } as const) : undefined;
      return key ? { ...finding, ...userData.config.locate([key]), subject } : [];
    });
}

function guestLacks(what: string, image: Distro, guest: Distro): Finding {
  const message = `this was not tested: in the cloud ${titleOfDistro(image)} has ${what}, which this guest's image of ${titleOfDistro(guest)} lacks`;
  return newFinding('guest-lacks', undefined, message, { fix: howToBoot(image).join('\n') });
}

export function howToBoot(image: Distro): string[] {
  if (image.id !== UBUNTU.id)
    return [`boot an image of ${titleOfDistro(image)}, as a VM:`, '  guest: {image: NAME, kind: vm}'];
  const { release = DEFAULT_RELEASE } = image;
  return [
    "boot Ubuntu's own image, with one of:",
    ...DRIVERS.filter(({ hasUbuntusImages }) => hasUbuntusImages).map(
      ({ name }) => `  guest: {driver: ${name}, image: "${release}"}`,
    ),
    'or download it from cloud-images.ubuntu.com for the sandbox:',
    `  sudo npx bootcheck sandbox up --image ubuntu-${release}-server-cloudimg-${process.arch === 'arm64' ? 'arm64' : 'amd64'}.squashfs`,
  ];
}

function suspectsAmong(findings: readonly Finding[], history: History): Suspect[] {
  const { cloudImage: image } = history;
  const errors = findings.filter(({ severity, fault, subject }) => severity === 'error' && !fault && subject);
  if (!image || errors.length === 0) return [];
  const commands = commandsRun(history);
  return errors.flatMap((finding) => {
    const failed = commands.filter(({ hasFailed, location }) => hasFailed && isSamePlace(location, finding));
    // Only the commands of every boot come before cloud-init's modules.
    const earlier = commands.filter(({ startedAt, isRepeated }) =>
      failed[0] ? startedAt < failed[0].startedAt : isRepeated || finding.subject?.kind === 'unit',
    );
    const missed = thingsMissedBy(finding, failed);
    const inImage = (thing: Thing): Thing | undefined => {
      const own = findInImage(thing, image);
      return own && !earlier.some((command) => takesAway(command, own, image)) ? own : undefined;
    };
    const ofImage = missed.flatMap((thing) => inImage(thing) ?? []);
    // A complaint may name any path, such as that of the script.
    const others = missed.filter((thing) => thing.kind !== 'path' && !inImage(thing));
    return ofImage.length > 0 ? { finding, ofImage, others } : [];
  });
}

/** For a path, that may be a folder above it. */
function findInImage(thing: Thing, image: Distro): Thing | undefined {
  const { contents, users, groups } = image;
  const { kind, name } = thing;
  if (kind === 'user' || kind === 'group') return (kind === 'user' ? users : groups).has(name) ? thing : undefined;
  if (kind === 'package') return isInArchive(name, image) ? thing : undefined;
  if (packageWith(contents, name)) return thing;
  const folder = kind === 'path' && name.replace(/\/[^/]*$/, '');
  return folder && folder !== name ? findInImage({ kind, name: folder }, image) : undefined;
}

export function isInArchive(name: string, { contents }: Distro): boolean {
  return contents.installed.has(name) || Boolean(contents.archive?.test(name));
}

/** The config has itself removed it, so the cloud would lack it too. */
function takesAway(command: RanCommand, { kind, name }: Thing, { contents }: Distro): boolean {
  const { args } = command;
  if (kind === 'package') return false;
  if (kind === 'user' || kind === 'group') return does(command, 'takesFromAccounts') && args.at(-1) === name;
  if (does(command, 'removesPackages')) return args.includes(packageWith(contents, name) ?? '');
  const removed = command.program === 'mv' ? args.slice(0, -1) : args;
  return does(command, 'removesFiles') && removed.some((arg) => `${name}/`.startsWith(arg.replace(/\/?$/, '/')));
}

function keyOf({ kind, name }: Thing): string {
  return `${kind} ${name}`;
}
