// The life of one run. Each step returns what it found, and only this file adds that up.

import { judgeEnd } from './judge/end.js';
import { judgeDetours } from './judge/lacks/detours.js';
import { reviewMocks } from './mocks/review.js';
import type { BootOptions } from './plan/options.js';
import type { Plan } from './plan/plan.js';
import { Draft, type StepResult } from './results/draft.js';
import { failure } from './results/failures.js';
import { createRunFolder, DEFAULT_OUT } from './results/run-folder.js';
import { saveRun } from './results/save.js';
import type { Backends } from './session/backends.js';
import { checksAfterBoot, reportUnchecked } from './session/check.js';
import { createContext, type RunContext } from './session/context.js';
import { prepareImage } from './session/images/prepare.js';
import { openSession, type TakeSpare } from './session/open.js';
import { orderGuest } from './session/order.js';
import { checkProbesAgain, checkReadiness } from './session/readiness.js';
import type { GuestSession } from './session/session.js';
import { plannedSteps, refuseHostSteps, skipStep, takeStep } from './session/steps/steps.js';
import type { Result } from './source/result.js';

export interface Run {
  readonly context: RunContext;
  readonly draft: Draft;
  folder?: string;
  session?: GuestSession;
  /** Those after the first boot, which a watch can replace. */
  checks?: StepResult;
}

export function createRun(plan: Plan, options: BootOptions): Run {
  return { context: createContext(plan, options), draft: new Draft(plan, 'run') };
}

/** Does all that the scenario says, and leaves the guest running. False if it could not get to the end. */
export async function bootAndCheck(run: Run, backends: Backends, takeSpare?: TakeSpare): Promise<boolean> {
  try {
    await boot(run, backends, takeSpare);
    if (run.session?.isUp) await check(run, run.session);
    else run.draft.add(reportUnchecked(run.draft, run.session !== undefined));
    return run.session?.isUp ?? false;
  } catch (error) {
    run.draft.add(failure(error, run.context.signal));
    return false;
  }
}

async function boot(run: Run, backends: Backends, takeSpare?: TakeSpare): Promise<void> {
  const { draft, context } = run;
  const { name, content, scenario } = context.plan;
  draft.add(refuseHostSteps(context));
  run.folder = await createRunFolder(context.options.out ?? DEFAULT_OUT, name, content?.payload.bytes);
  if (!content || draft.hasError) return;
  const ordered = await draft.take('backend', orderGuest(content, backends, context));
  if (draft.hasError) return;
  const { order } = scenario.settings.guest.prepare
    ? await draft.take('prepare', prepareImage(ordered.order, context))
    : ordered;
  if (!order) return;
  const { session, delivered } = await draft.take('launch', openSession(order, context, takeSpare));
  run.session = session;
  if (session && delivered) await draft.take('boot', session.awaitFirstBoot(delivered));
}

async function check(run: Run, session: GuestSession): Promise<void> {
  const { draft } = run;
  const checks = checksAfterBoot(draft.plan, draft.hasError, session.actions);
  const ofBoot = draft.standing;
  await draft.take('checks', checkReadiness(session, ofBoot));
  await draft.take('audit', session.audit(ofBoot));
  run.checks = await draft.take('checks', session.check(checks));
  for (const step of plannedSteps(draft.plan, run.context.options)) {
    const { passed } = draft.hasError ? draft.add(skipStep(step)) : await draft.take('steps', takeStep(session, step));
    if (passed && 'reboot' in step.step) await draft.take('checks', checkProbesAgain(session, step.suffix));
    if (passed) await draft.take('checks', session.check(step.checks, step.suffix));
  }
  draft.add({ judged: ['boot', 'check'] });
}

/** Fetches the logs, and judges what only the end shows. */
export async function collect({ session, draft, context }: Run): Promise<void> {
  try {
    if (!session) return;
    const { evidence } = await draft.take('collect', session.collect());
    draft.add(judgeDetours(evidence, draft.plan, draft.hasError));
    draft.add(reviewMocks(evidence.end?.mocks, draft.plan.content, draft.hasError));
    draft.add(judgeEnd(evidence, draft.plan));
  } catch (error) {
    draft.add(failure(error, context.signal));
  }
}

/** Collects, purges or keeps the guest, and saves the result, whatever has happened before. */
export async function finishRun(run: Run): Promise<Result> {
  const { session, draft, context } = run;
  const { keep, strict } = context.options;
  await collect(run);
  const isWanted = keep === 'always' || (keep === 'failed' && draft.outcome(strict) !== 'passed');
  const kept =
    session && isWanted && !context.signal.aborted && draft.add<StepResult>(await session.keep().catch(failure)).guest;
  if (session && !kept) await draft.take('purge', session.purge());
  return saveRun(draft, run.folder, context.options);
}
