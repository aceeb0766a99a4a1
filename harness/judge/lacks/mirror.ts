import { packageOutput } from '../../distros/distros.js';
import type { FollowUps, MirrorAnswer } from '../../observe/follow-ups.js';
import { parseCommands } from '../../shell/command.js';
import { does } from '../../shell/programs.js';
import { type Finding, newFinding, referenceTo, saidAbout } from '../../source/finding.js';
import { isSlip } from '../../source/nearest.js';
import { nodeAt } from '../../userdata/config-node.js';
import type { UserData } from '../../userdata/model.js';
import { unknownPackages } from '../image/missed.js';
import { findMention } from '../mentions.js';

const CUTS_ITSELF_OFF =
  /\/etc\/resolv\.conf|deny outgoing|OUTPUT.*(DROP|REJECT)|ip (route|link) .*(del|down)|Acquire::https?::Proxy/i;
const PACKAGES_OFFLINE = packageOutput('offline', 'i');

/** A failure of the package manager, which a mirror that is down would explain. */
function isDownload(finding: Finding): boolean {
  const { subject, severity, fault } = finding;
  if (severity !== 'error' || fault) return false;
  if (subject?.kind === 'package' && subject.isSnap) return true;
  const commands = subject?.kind === 'command' ? [...parseCommands(subject.text)] : [];
  if (subject?.kind !== 'package' && !commands.some((command) => does(command, 'managesPackages'))) return false;
  return missingPackagesIn(finding).length > 0 || PACKAGES_OFFLINE.test(saidAbout(finding));
}

function missingPackagesIn(finding: Finding): string[] {
  return unknownPackages(finding).map((name) => name.replace(/=.*/, ''));
}

/** What to ask the guest where a download may have failed. */
export function mirrorFollowUp(
  findings: readonly Finding[],
  userData: UserData,
  served: readonly string[] = [],
): FollowUps['mirror'] {
  if (!findings.some(isDownload)) return undefined;
  const texts = [userData.payload.text.text, ...userData.files.map(({ content }) => content?.text ?? '')];
  const ownHosts = [
    ...new Set(texts.flatMap((text) => [...text.matchAll(/:\/\/([\w.-]+)/g)].map(([, host = '']) => host))),
  ];
  const packages = [...new Set(findings.flatMap(missingPackagesIn))].slice(0, 10);
  // A mirror that a mock has put out of order says nothing about the guest's network.
  return { ownHosts: [...ownHosts, ...served], packages };
}

/** A failed download is the machine's fault only when the image's own mirror cannot be reached either. */
export function blameDownloads(findings: readonly Finding[], mirror: MirrorAnswer, userData: UserData): Finding[] {
  const { root } = userData.config;
  const setsProxy = ['proxy', 'http_proxy', 'https_proxy'].some((key) => nodeAt(root, 'apt', key));
  if (mirror.reachable !== false || setsProxy || findMention(userData, CUTS_ITSELF_OFF)) {
    return findings.map((finding) => {
      const near = Object.entries(mirror.nearest).filter(([name]) => missingPackagesIn(finding).includes(name));
      const slip = near.find(([name, meant]) => isSlip(name, meant));
      const [, meant] = slip ?? near[0] ?? [];
      const subject = finding.subject && { ...finding.subject, isMisspelt: slip !== undefined };
      return meant ? { ...finding, subject, fix: `did you mean \`${meant}\`?` } : finding;
    });
  }
  const first = findings.findIndex(isDownload);
  const message =
    "the guest cannot reach its image's own package mirror, so a failed download says nothing about the user-data";
  const fix = "mend the guest's network, or set `guest.proxy`";
  const subject = { kind: 'package', during: findings[first]?.subject?.during } as const;
  const unreachable = newFinding('mirror-unreachable', undefined, message, { subject, evidence: mirror.said, fix });
  const excuse = (finding: Finding): Finding =>
    isDownload(finding) ? { ...finding, fault: 'machine', caused_by: referenceTo(unreachable) } : finding;
  return first < 0 ? [...findings] : [...findings.slice(0, first), unreachable, ...findings.slice(first).map(excuse)];
}
