// One boot of a guest: waits for it, takes any steps of its deployment, and judges what was seen.
import { localNames } from '../clouds/hosts.js';
import type { GuestHandle } from '../drivers/guest-handle.js';
import { type BootVerdict, judgeBoot } from '../judge/boot.js';
import type { BootExpectation } from '../judge/history/history.js';
import { shutsDownInBackground } from '../judge/scripts/shutdown-trigger.js';
import type { BootConditions, BootEvidence } from '../observe/evidence.js';
import type { Observation } from '../observe/facts.js';
import { followUp } from '../observe/follow-ups.js';
import { awaitBoot } from '../observe/wait.js';
import { standingFindings } from '../results/blame.js';
import type { DeploymentStep } from '../source/deployment.js';
import { hasError } from '../source/finding.js';
import type { RunContext } from './context.js';
import { deploy } from './deploy.js';
import { LateDisks } from './disks/late.js';
import type { GuestOrder } from './order.js';

interface Boot {
  /** By `performance.now()`. */
  startedAt: number;
  noise: readonly RegExp[];
  isReboot: boolean;
  guest: GuestHandle;
  order: GuestOrder;
  context: RunContext;
}

export async function observeBoot(boot: Boot, steps: readonly DeploymentStep[]): Promise<BootEvidence> {
  const { guest, order, context, startedAt, isReboot } = boot;
  const { plan, options, signal, status, progress } = context;
  const { spec, traced, delivery, timeoutMs, content } = order;
  const isIsolated = Boolean(guest.driver.backend.sandbox);
  const conditions: BootConditions = {
    kind: spec.kind,
    traced,
    isExact: delivery !== 'native',
    timeoutMs,
    isIsolated,
    isReboot,
  };
  const late = new LateDisks(guest, isReboot ? [] : (spec.disks ?? []).filter(({ attachedBy }) => attachedBy), signal);
  let waits = 0;
  const wait = async (isLast: boolean): Promise<Observation> => {
    const isFirst = waits++ === 0;
    const seen = await awaitBoot(guest, {
      startedAt,
      // Each step has the time that the boot had.
      timeoutMs: timeoutMs + (isFirst ? 0 : performance.now() - startedAt),
      settleMs: isLast ? plan.scenario.settings.settle : 0,
      stepsFollow: !isLast,
      scriptsShutDown: shutsDownInBackground(content.userData),
      follow: isFirst && options.follow === true,
      onProgress: progress,
      onStep: (step) => late.notice(step),
      signal,
    });
    if (seen.ending === 'ended') await late.attach();
    return seen;
  };
  const isSound = (seen: Observation): boolean => {
    const { isUp, findings } = judgeBoot({ ...conditions, ...seen }, { ...expectationOf(boot), budgetMs: undefined });
    // A service may lack only what a step brings, and what the guest lacks may not matter to one.
    const own = standingFindings(plan, findings).filter(({ subject, fault }) => !fault && subject?.kind !== 'unit');
    return isUp && !hasError(own);
  };
  status('waiting for cloud-init');
  const stage = { guest, context, traced, timeoutMs, wait, isSound };
  return { ...conditions, ...(await (steps.length > 0 ? deploy(steps, stage) : wait(true))) };
}

/** What the judge still asks the guest is added to the evidence. */
export async function judgeWithFollowUps(boot: Boot, evidence: BootEvidence): Promise<BootVerdict> {
  const verdict = judgeBoot(evidence, expectationOf(boot));
  if (!verdict.followUps) return verdict;
  Object.assign(evidence, await followUp(boot.guest, verdict.followUps, boot.context.signal));
  return judgeBoot(evidence, expectationOf(boot));
}

function expectationOf({ order: { content, distros, isEmulated }, context: { plan }, noise }: Boot): BootExpectation {
  const { userData, cloud, mocks } = content;
  return {
    userData,
    datasources: cloud.datasources,
    noise,
    budgetMs: isEmulated ? undefined : plan.scenario.settings.budget,
    cloudImage: distros.cloud,
    linted: plan.findings,
    emptyPackages: mocks?.emptyPackages,
    mockedCommands: mocks?.each.flatMap(({ kind, key }) => (kind === 'commands' ? key : [])),
    servedHosts: localNames([...cloud.hosts, ...(mocks?.hosts ?? [])]),
  };
}
