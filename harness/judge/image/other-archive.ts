// Where another release stands in, its archive cannot tell which packages the cloud's has.
import { isSameRelease, titleOfDistro } from '../../distros/distros.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { differsInVersion, isOneEditFrom, isSlip } from '../../source/nearest.js';
import type { History } from '../history/history.js';
import { distroOfGuest } from './guest.js';
import { howToBoot, isInArchive } from './guest-lacks.js';
import { unknownPackages } from './missed.js';

/** Replaces each failure for want of packages that are neither misspelt nor known to be missing in the cloud too. */
export function doubtPackages(findings: readonly Finding[], history: History): Finding[] {
  const { cloudImage: image, mirror, emptyPackages = [] } = history;
  const guest = distroOfGuest(history);
  // A source that could not be reached is the likelier cause.
  const lacksSource = findings.some(({ subject }) => subject?.wanted?.aptSources?.length);
  if (!image || !guest || !mirror || lacksSource || isSameRelease(image, guest)) return [...findings];
  const isDoubtful = (name: string): boolean => {
    const nearest = Object.entries(mirror.nearest).find(([missing]) => missing === name)?.[1];
    const isMisspelt =
      (nearest && isOneEditFrom(name, nearest) && !differsInVersion(name, nearest)) ||
      [...image.contents.installed.keys()].some((own) => isSlip(name, own));
    const isLacked =
      emptyPackages.includes(name) ||
      image.contents.notInArchive?.test(name) ||
      image.lacks.packages.some(([pattern]) => pattern.test(name));
    return Boolean(mirror.unlisted?.includes(name)) && !isMisspelt && !isLacked;
  };
  return findings.map((finding) => {
    const { file, line, subject, severity, fault, evidence } = finding;
    const names = unknownPackages(finding).filter((name) => !isInArchive(name, image));
    if (fault || severity !== 'error' || names.length === 0 || !names.every(isDoubtful)) return finding;
    const message = `this was not tested: ${titleOfDistro(guest)}, which stood in, has no package \`${names[0]}\`, and cannot tell whether ${titleOfDistro(image)} has`;
    const fix = `${finding.fix ?? 'check its name'}\nif the name is right, ${howToBoot(image).join('\n')}`;
    return { ...newFinding('guest-lacks', undefined, message, { subject, evidence, fix }), file, line };
  });
}
