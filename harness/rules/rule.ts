export type Stage = 'render' | 'lint' | 'boot' | 'check';
export type Severity = 'error' | 'warning';

/** All that holds for every finding of a rule. Its manual entry is in manual/. */
export interface Rule {
  stage: Stage;
  /** Unless a finding says otherwise. */
  severity: Severity;
  /** Its findings are never the config's fault. Those of other rules can be the machine's too, one by one. */
  fault?: 'machine';
  /** Another try would give the same, so `--retries` makes none. */
  lasting?: boolean;
  /** Another backend or kind of guest would not give it. A `limit` may be waived, unlike the machine's other faults. */
  local?: 'limit' | 'effect';
  /** Any error of the boot or the checks may be its doing. */
  spoilsRun?: boolean;
  /** No other finding excuses it. */
  standsAlone?: boolean;
  /** As the machine's fault it is something that the cloud has and we lack, and excuses what follows from it. */
  isLack?: boolean;
  /** It can come of taking jinja's branches together, so it counts only if each branch has it. */
  inEveryBranch?: boolean;
  /** In a file that nothing rendered, it is a sign of that, or says nothing. */
  unrendered?: 'sign' | 'moot';
  /** On a line with a made-up value: it is true whatever the value, or unless it quotes it; or it leaves the rest unjudged. */
  madeUp?: 'moot' | 'quoted' | 'hides';
  /** It also sees the effects of other mistakes, so it keeps quiet on a line that has an error. */
  yields?: boolean;
  /** The module of cloud-init that fails of it. */
  failsModule?: string;
}

export type Traits = Partial<Omit<Rule, 'stage'>>;

export const WARNING = { severity: 'warning' } as const;
export const MACHINE = { fault: 'machine' } as const;

/** A rule is an error unless its row says otherwise. */
export function defineRules<Id extends string>(stage: Stage, rows: Record<Id, Traits>): Record<Id, Rule> {
  const rules = Object.entries<Traits>(rows).map(([id, traits]) => [id, { stage, severity: 'error', ...traits }]);
  return Object.fromEntries(rules);
}
