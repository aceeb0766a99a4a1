export type Stage = 'render' | 'lint' | 'boot' | 'check';
export type Severity = 'error' | 'warning';

/** One thing that is wrong. Rendering, lint, the boot and the checks all speak in these. */
export interface Finding {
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
  /** The source lines around `line`, added when the result is put together. */
  frame?: string;
}

export function hasError(findings: readonly Finding[]): boolean {
  return findings.some((finding) => finding.severity === 'error');
}
