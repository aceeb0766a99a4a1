export { lint } from './pipeline/lint.js';
export type { LintOptions, RenderOptions } from './pipeline/options.js';
export { type RenderResult, render } from './pipeline/render-one.js';
export { type Failure, type RunOptions, run } from './run.js';
export type { ScenarioSpec } from './scenario/schema.js';
export type { Target } from './scenario/targets.js';
export { BootcheckError, MachineError, UsageError } from './source/errors.js';
export type { Finding } from './source/finding.js';
export type { CheckResult, GuestInfo, Outcome, Progress, Report, Result, TimelineEntry } from './source/result.js';
