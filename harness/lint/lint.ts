import type { Finding } from '../source/finding.js';
import { MappedText } from '../source/mapped-text.js';
import { Masker } from '../source/masker.js';
import { LimitError } from '../userdata/limits.js';
import { readUserData, type UserData } from '../userdata/model.js';
import { error, type LintContext, type LintOptions, type Rule, warning } from './rule.js';
import { bashUnderSh } from './rules/bashisms.js';
import { azureNetwork, sizeLimit } from './rules/cloud.js';
import { unitDeadlocks, waitsForItself } from './rules/deadlocks.js';
import { earlyEnds } from './rules/early-ends.js';
import { notExecutable } from './rules/executable.js';
import { foreignKeys } from './rules/foreign-keys.js';
import { ignoredPayload } from './rules/ignored.js';
import { jinjaMistakes } from './rules/jinja.js';
import { listFormMistakes } from './rules/list-form.js';
import { missingDefaultUser, unusableUsers } from './rules/lock-outs.js';
import { lostInMerging } from './rules/merging.js';
import { bootcmdTooEarly, ownersTooEarly } from './rules/order.js';
import { schemaViolations } from './rules/schema.js';
import { unstartableScripts } from './rules/script-start.js';
import { shellSyntax } from './rules/shell-syntax.js';
import { doubledDollars, missingBraces, unrenderedVariables } from './rules/terraform-layer.js';
import { aptQuestions, missingHome, sudoRedirects } from './rules/unattended.js';
import { unsetVariables } from './rules/unset-variables.js';
import { unreadableYaml } from './rules/yaml-errors.js';
import { yamlTraps } from './rules/yaml-traps.js';
import { scanForSecrets } from './secrets.js';
import { readProgram } from './shell/program.js';

export type { LintOptions };

/** Rules that name a cause. */
const CAUSES: Rule[] = [
  ignoredPayload,
  sizeLimit,
  jinjaMistakes,
  unreadableYaml,
  yamlTraps,
  doubledDollars,
  missingBraces,
  unrenderedVariables,
  unstartableScripts,
  foreignKeys,
  lostInMerging,
  ownersTooEarly,
  bootcmdTooEarly,
  notExecutable,
  missingDefaultUser,
  unusableUsers,
  listFormMistakes,
  bashUnderSh,
  sudoRedirects,
  waitsForItself,
  unitDeadlocks,
  earlyEnds,
  aptQuestions,
  missingHome,
  azureNetwork,
];
/** Rules that also see the effects of those causes, and so keep quiet on a line that has an error already. */
const EFFECTS: Rule[] = [shellSyntax, unsetVariables, schemaViolations];
/** What can come of taking jinja branches together that the guest never takes together. */
const DEPENDS_ON_BRANCH =
  /^(duplicate-key|yaml-syntax|not-a-map|empty-user-data|shell-syntax|unset-variable|heredoc-expands|not-executable|value-retyped|users-without-default|password-locked)$/;
const MOST_PER_RULE = 50;

export async function lintUserData(userData: UserData, options: LintOptions): Promise<Finding[]> {
  let { refusal } = userData;
  try {
    if (!refusal) return await lintBranches(userData, options);
  } catch (thrown) {
    if (!(thrown instanceof LimitError)) throw thrown;
    refusal = { message: thrown.message, location: thrown.location ?? userData.payload.origin };
  }
  const fix = 'Fetch large files during the boot instead of embedding them.';
  const refused = error('over-limit', refusal.location, `The user-data was not checked: ${refusal.message}.`, fix);
  return [...sizeLimit({ ...options, userData, shells: [], calls: [] }), refused];
}

async function lintBranches(userData: UserData, options: LintOptions): Promise<Finding[]> {
  const branches = [userData, ...userData.otherBranches].map((branch) => applyRules(branch, options));
  const keys = branches.map((findings) => new Set(findings.map(keyOf)));
  const findings = branches
    .flat()
    .filter(
      (finding) => !DEPENDS_ON_BRANCH.test(finding.rule) || keys.every((inBranch) => inBranch.has(keyOf(finding))),
    );
  const mended = await withHeader(userData, options);
  if (mended?.parts[0]?.config)
    findings.push(...applyRules(mended, options).filter(({ rule }) => rule !== 'size-limit'));

  const secrets = await scanForSecrets(mended ?? userData);
  for (const { kind, location, hashed } of secrets) {
    if (
      hashed ||
      findings.some(
        (other) =>
          other.rule === 'secret-in-user-data' && other.line === location?.line && other.file === location?.file,
      )
    )
      continue;
    findings.push(
      warning(
        'secret-in-user-data',
        location,
        `This is ${kind}. User-data is kept in Terraform's state and on the machine's disk, and some clouds serve it to every process there.`,
        'Fetch it from a secret store during the boot; for a login, use an SSH key or a hash.',
      ),
    );
    if (findings.length > 20 * MOST_PER_RULE) break;
  }
  const masker = new Masker(secrets.map(({ value }) => value));
  const unique = new Map(findings.reverse().map((finding) => [keyOf(finding), finding]));
  return [...unique.values()]
    .reverse()
    .sort((a, b) => (a.file ?? '').localeCompare(b.file ?? '') || (a.line ?? 0) - (b.line ?? 0))
    .map((finding) => ({ ...finding, message: finding.message.replace(/`[^`]+`/g, (quoted) => masker.mask(quoted)) }));
}

/** The secret values that lint spots, to be masked wherever the user-data is shown. */
export async function findSecrets(userData: UserData): Promise<string[]> {
  const mended = await withHeader(userData, { cloud: { name: 'nocloud' } });
  const found = await Promise.all([mended ?? userData, ...userData.otherBranches].map(scanForSecrets));
  return [...new Set(found.flat().map(({ value }) => value))];
}

function applyRules(userData: UserData, options: LintOptions): Finding[] {
  const context: LintContext = { ...options, userData, ...readProgram(userData) };
  const findings: Finding[] = [];
  const explained = new Set<string>();
  for (const rule of [...CAUSES, ...EFFECTS]) {
    const counts = { error: 0, warning: 0 };
    for (const finding of rule(context)) {
      const place = `${finding.file}:${finding.line}`;
      if (explained.has(place) && (EFFECTS.includes(rule) || /^(yaml-syntax|pasted-character)$/.test(finding.rule)))
        continue;
      if (++counts[finding.severity] > MOST_PER_RULE) continue;
      findings.push(finding);
      if (finding.severity === 'error') explained.add(place);
    }
  }
  return findings;
}

/** A config that is ignored for its header, with the header mended, so that its other mistakes show in the same run. */
async function withHeader({ parts, mime, payload }: UserData, { cloud }: LintOptions): Promise<UserData | undefined> {
  const [part] = parts;
  if (mime || parts.length !== 1 || part?.dropped !== 'type' || /template\s*:\s*jinja/i.test(part.text.text))
    return undefined;
  const body = part.text.slice(part.text.text.startsWith('\ufeff') ? 1 : 0);
  const text = MappedText.concat([MappedText.computed('#cloud-config\n', part.location), body]);
  return readUserData({ ...payload, text }, cloud.name);
}

function keyOf({ rule, file, line, message }: Finding): string {
  return `${rule} ${file}:${line} ${message}`;
}
