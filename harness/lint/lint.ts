import { findDistro } from '../distros/distros.js';
import { RULES } from '../rules/catalogue.js';
import { type Finding, newFinding } from '../source/finding.js';
import { MappedText } from '../source/mapped-text.js';
import { Masker } from '../source/masking/masker.js';
import type { CloudName } from '../source/payload.js';
import { remembering } from '../source/remembering.js';
import { Budget, LimitError } from '../userdata/limits.js';
import { readUserData, type UserData } from '../userdata/model.js';
import { warnIfIdle } from './idle-scripts.js';
import { findCloudImage } from './image/find.js';
import { type LintContext, type LintOptions, type LintPass, MAX_PER_RULE } from './rule.js';
import { azureNetwork, resourceFaults, sizeLimit } from './rules/cloud.js';
import { unreachableDisks } from './rules/disks/devices.js';
import { dataUnderMnt } from './rules/disks/temporary-disk.js';
import { foreignKeys } from './rules/foreign-keys.js';
import { ignoredPayload } from './rules/ignored.js';
import { missingDefaultUser, unusableUsers } from './rules/lock-outs.js';
import { lostInMerging } from './rules/merging.js';
import { notInImage } from './rules/not-in-image.js';
import { bootcmdTooEarly, ownersTooEarly } from './rules/order.js';
import { schemaViolations } from './rules/schema.js';
import { bashUnderSh } from './rules/scripts/bashisms.js';
import { unitDeadlocks, waitsForItself } from './rules/scripts/deadlocks.js';
import { earlyEnds } from './rules/scripts/early-ends.js';
import { notExecutable } from './rules/scripts/executable.js';
import { listFormMistakes } from './rules/scripts/list-form.js';
import { unstartableScripts } from './rules/scripts/script-start.js';
import { shellSyntax } from './rules/scripts/shell-syntax.js';
import { idleSwitches, missingHome, sudoRedirects, unansweredPrompts } from './rules/scripts/unattended.js';
import { unsetVariables } from './rules/scripts/unset-variables.js';
import { jinjaMistakes } from './rules/templates/jinja.js';
import { doubledDollars, missingBraces } from './rules/templates/terraform-layer.js';
import { blameUnrendered, unrenderedDirectives, unrenderedVariables } from './rules/templates/unrendered.js';
import { foldedValues, valuesInShell } from './rules/templates/values.js';
import { unreadableYaml } from './rules/yaml-errors.js';
import { yamlTraps } from './rules/yaml-traps.js';
import type { Secret } from './secrets/lead.js';
import { type SecretScan, scanForSecrets } from './secrets/scan.js';
import { readShells } from './shell/shells.js';

export type { LintOptions };

/** Rules that name a cause. */
const CAUSES: LintPass[] = [
  ignoredPayload,
  sizeLimit,
  jinjaMistakes,
  unreadableYaml,
  yamlTraps,
  warnIfIdle(doubledDollars),
  missingBraces,
  valuesInShell,
  foldedValues,
  unrenderedVariables,
  warnIfIdle(unrenderedDirectives),
  warnIfIdle(unstartableScripts),
  foreignKeys,
  notInImage,
  lostInMerging,
  ownersTooEarly,
  bootcmdTooEarly,
  notExecutable,
  missingDefaultUser,
  unusableUsers,
  listFormMistakes,
  warnIfIdle(bashUnderSh),
  sudoRedirects,
  waitsForItself,
  unitDeadlocks,
  earlyEnds,
  unansweredPrompts,
  missingHome,
  idleSwitches,
  azureNetwork,
  resourceFaults,
  unreachableDisks,
  dataUnderMnt,
];
/** Rules that also see the effects of those causes, and so keep quiet on a line that has an error already. */
const EFFECTS: LintPass[] = [warnIfIdle(shellSyntax), unsetVariables, schemaViolations];

export async function lintUserData(userData: UserData, options: LintOptions): Promise<Finding[]> {
  let { refusal } = userData;
  try {
    if (!refusal) return await lintBranches(userData, options);
  } catch (thrown) {
    if (!(thrown instanceof LimitError)) throw thrown;
    refusal = { message: thrown.message, location: thrown.location ?? userData.payload.origin };
  }
  const message = `The user-data was not checked: ${refusal.message}.`;
  const fix = 'Make it smaller or flatter. Fetch large files and scripts during the boot instead of embedding them.';
  const refused = newFinding('over-limit', refusal.location, message, { fix });
  return [...sizeLimit({ ...options, userData, distro: findDistro(options.image), shells: [], commands: [] }), refused];
}

async function lintBranches(userData: UserData, options: LintOptions): Promise<Finding[]> {
  const mended = await withHeader(userData, options.cloud.name);
  const secrets = await secretsOf(userData);
  if (secrets.refusal) throw secrets.refusal;
  const findings = new Budget().timed(() => {
    const hidden = mended?.parts[0]?.config ? applyRules(mended, options) : [];
    const all = [...inBranches(userData, options), ...hidden.filter(({ rule }) => rule !== 'size-limit')];
    return blameUnrendered(all, userData.payload);
  });
  const masker = new Masker(secrets.secrets.map(({ value }) => value));
  const unique = new Map<string, Finding>();
  for (const finding of [...findings, ...secrets.findings])
    if (!unique.has(keyOfLine(finding))) unique.set(keyOfLine(finding), finding);
  return [...unique.values()]
    .sort((a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0))
    .map((finding) => ({ ...finding, message: finding.message.replace(/`[^`]+`/g, (quoted) => masker.mask(quoted)) }));
}

export type TypedSecret = Pick<Secret, 'value' | 'location' | 'hashed'>;

/** The secrets typed into the user-data, once for each line that has one, to be masked wherever it is shown. */
export async function findSecrets(userData: UserData): Promise<TypedSecret[]> {
  const { secrets } = await secretsOf(userData);
  return secrets.map(({ value, location, hashed }) => ({ value, location, hashed }));
}

/** A run asks twice: for what to mask, and for the warnings. */
const secretsOf = remembering(async (userData: UserData): Promise<SecretScan> => {
  const mended = await withHeader(userData, 'nocloud');
  return scanForSecrets([mended ?? userData, ...userData.otherBranches]);
});

function inBranches(userData: UserData, options: LintOptions): Finding[] {
  const branches = [userData, ...userData.otherBranches].map((branch) => applyRules(branch, options));
  const keys = branches.map((findings) => new Set(findings.map(keyOf)));
  const isInAll = (finding: Finding): boolean => keys.every((inBranch) => inBranch.has(keyOf(finding)));
  return branches.flat().filter((finding) => !RULES[finding.rule].inEveryBranch || isInAll(finding));
}

function applyRules(userData: UserData, options: LintOptions): Finding[] {
  const distro = findCloudImage(userData, options.image);
  const context: LintContext = { ...options, userData, distro, ...readShells(userData, distro) };
  const findings: Finding[] = [];
  const explained = new Set<string>();
  for (const rule of [...CAUSES, ...EFFECTS]) {
    const counts = { error: 0, warning: 0 };
    for (const finding of rule(context)) {
      const place = `${finding.file}:${finding.line}`;
      if (explained.has(place) && (EFFECTS.includes(rule) || RULES[finding.rule].yields)) continue;
      if (++counts[finding.severity] > MAX_PER_RULE) continue;
      findings.push(finding);
      if (finding.severity === 'error') explained.add(place);
    }
  }
  return findings;
}

/** A config that is ignored for its header, with the header mended, so that its other mistakes show in the same run. */
async function withHeader({ parts, mime, payload }: UserData, cloud: CloudName): Promise<UserData | undefined> {
  const [part] = parts;
  if (mime || parts.length !== 1 || part?.dropped !== 'type' || /template\s*:\s*jinja/i.test(part.text.text))
    return undefined;
  const body = part.text.slice(part.text.text.startsWith('\ufeff') ? 1 : 0);
  const text = MappedText.concat([MappedText.computed('#cloud-config\n', part.location), body]);
  return readUserData({ ...payload, text }, cloud);
}

function keyOf({ rule, file, line, message }: Finding): string {
  return `${rule} ${file}:${line} ${message}`;
}

/** A template's loop makes many items of a list from one line. */
function keyOfLine(finding: Finding): string {
  return keyOf(finding).replace(/\[\d+\]/g, '[]');
}
