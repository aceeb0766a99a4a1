import { RULES, type RuleId } from '../rules/catalogue.js';
import type { Severity, Stage } from '../rules/rule.js';
import type { Location } from './location.js';
import type { Lacks } from './wanted.js';

export type { Severity, Stage };

/** What a finding is about, so that no code needs to read its message. It is not masked, and never leaves. */
export type Subject = About & {
  /** When it was at work, by the guest's clock. */
  during?: readonly [start: number, end: number];
  /** What a mock could supply. */
  wanted?: Lacks;
  /** It misses a program or a package whose name is a slip for one that exists. */
  isMisspelt?: boolean;
};

type About =
  /** `unreached` is the part of its script that its failure cut off, and `words` are those that it really had. */
  | { kind: 'command'; text: string; unreached?: string; words?: string; status?: number }
  /** `missing` is a name that no source has. */
  | { kind: 'package'; missing?: string; isSnap?: boolean }
  | { kind: 'unit'; name: string }
  /** A complaint of cloud-init, in its own words. */
  | { kind: 'cloud-init'; said: string }
  /** One that a cloud's service refused. `text` is the line that makes it. `isCertain`: no made-up value is the cause. */
  | { kind: 'request'; text: string; isCertain?: boolean }
  /** `names` are the files, units, packages and accounts that it asks about. */
  | { kind: 'check'; names: string[] }
  | { kind: 'variable'; name: string }
  /** One that is known only after an apply. */
  | { kind: 'value'; address: string };

/** Tells one finding of a result from the others. */
export interface FindingReference {
  rule: string;
  file?: string;
  line?: number;
}

/** One thing that is wrong, as a result tells it. */
export interface ReportedFinding {
  /** A stable id with an entry under docs/rules/. */
  rule: string;
  severity: Severity;
  stage: Stage;
  /** The user's own source, never the rendered text. */
  file?: string;
  line?: number;
  message: string;
  fix?: string;
  evidence?: string;
  /** The host, the backend or the kind of guest is to blame, not the user-data: the outcome is `errored`. */
  fault?: 'machine';
  /** The first cause of this finding, which comes before it in the result. */
  caused_by?: FindingReference;
  /** The source lines around `line`. */
  frame?: string;
  /** @internal */
  subject?: never;
}

/** The same while a run gathers it. Rendering, lint, the boot and the checks all speak in these. */
export interface Finding extends Omit<ReportedFinding, 'frame' | 'subject'> {
  rule: RuleId;
  subject?: Subject;
}

export type FindingDetails = Partial<Pick<Finding, 'severity' | 'fault' | 'fix' | 'evidence' | 'subject'>>;

/** The stage, the severity and the fault are the rule's, unless `details` say otherwise. */
export function newFinding(
  rule: RuleId,
  at: Location | undefined,
  message: string,
  { evidence, ...details }: FindingDetails = {},
): Finding {
  const { severity, stage, fault } = RULES[rule];
  return { rule, severity, stage, ...at, message, ...(fault && { fault }), ...details, ...(evidence && { evidence }) };
}

export function referenceTo({ rule, file, line }: FindingReference): FindingReference {
  return { rule, file, line };
}

export function hasError(findings: readonly { severity: Severity }[]): boolean {
  return findings.some((finding) => finding.severity === 'error');
}

/** What the guest itself printed or logged about a finding. */
export function saidAbout({ subject, evidence = '' }: Finding): string {
  return subject?.kind === 'cloud-init' ? subject.said : evidence;
}
