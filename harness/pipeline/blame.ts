import { withoutAllowed } from '../lint/allow.js';
import type { Finding } from '../source/finding.js';
import type { Outcome, Result } from '../source/result.js';
import type { Plan } from './plan.js';

/** Limits of the local guest. A scenario may accept them, unlike the machine's other faults. */
const KNOWN_LIMITS = new Set(['needs-vm', 'cloud-stand-in-gap']);

/** What makes a scenario error in the same way on every try. */
const LASTING = new Set([
  ...KNOWN_LIMITS,
  'locked-out',
  'native-refused',
  'native-value-changed',
  'host-step-not-allowed',
  'wrong-call',
  'guest-unsupported',
  'ready-unknown',
  'image-lacks-cloud-init',
  'image-not-generalised',
  'cloud-init-disabled',
  'wrong-datasource',
  'user-data-changed',
  'guest-powered-off',
]);

/** The findings that the scenario does not accept on purpose, each blamed on the config or on the machine. */
export function standingFindings({ scenario, content }: Plan, findings: readonly Finding[]): Finding[] {
  if (!content) return [...findings];
  const standing = new Set(withoutAllowed([...findings], scenario.settings.allow, content.payload));
  const isUnknown = ({ fault, rule }: Finding): boolean => fault === 'machine' && !KNOWN_LIMITS.has(rule);
  return excuseFindings(findings.filter((finding) => standing.has(finding) || isUnknown(finding)));
}

/** Once Multipass has changed a value, or a stand-in has failed the config, what fails later may be their doing. */
export function excuseFindings(findings: readonly Finding[]): Finding[] {
  const isInDoubt = findings.some(
    ({ rule, fault }) => rule === 'native-value-changed' || (fault && rule.startsWith('cloud-stand-in-')),
  );
  return findings.map((finding) => {
    const { severity, stage, rule } = finding;
    const mayFollow = severity === 'error' && (stage === 'boot' || stage === 'check') && rule !== 'secret-in-log';
    return isInDoubt && mayFollow ? { ...finding, fault: 'machine' } : finding;
  });
}

export function outcomeOf(findings: readonly Finding[], strict = false): Outcome {
  const counted = findings.filter(({ severity }) => strict || severity === 'error');
  if (counted.some(({ fault }) => fault !== 'machine')) return 'failed';
  return counted.length > 0 ? 'errored' : 'passed';
}

export function isWorthRetrying({ outcome, findings }: Result): boolean {
  return outcome === 'errored' && !findings.some(({ rule }) => LASTING.has(rule));
}
