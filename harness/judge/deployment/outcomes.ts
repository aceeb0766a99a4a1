// What became of a deployment's steps, beyond the commands that failed in them.
import { mockLines } from '../../mocks/suggest.js';
import type { StepOutcome } from '../../observe/facts.js';
import type { DeploymentStep, GuestStep } from '../../source/deployment.js';
import { lastLines } from '../../source/excerpts.js';
import { type Finding, newFinding } from '../../source/finding.js';
import type { History } from '../history/history.js';
import { placesIn, type ScriptRun } from '../history/runs.js';
import { locationOf, quoteOf } from '../scripts/command-findings.js';
import { scriptFailed } from '../scripts/script-failure.js';

const SIGHUP = 1;
/** Without the extension's credentials, a private blob answers as a missing one does. */
const STORAGE = /\.blob\.core\.[a-z.]+$/;

export function stepsOf({ userData }: History): DeploymentStep[] {
  return userData.payload.deployment?.steps ?? [];
}

export function explainSteps(history: History): Finding[] {
  const { facts, rehearsal } = history;
  return stepsOf(history).flatMap((step, index) => {
    if (step.mayFail || step.by === 'unknown' || !rehearsal) return [];
    if (step.by !== 'host') {
      const outcome = facts?.steps?.find((one) => one.index === index);
      return outcome ? explainOutcome(step, outcome, history) : [];
    }
    const { failure } = rehearsal.onHost.find((one) => one.index === index) ?? {};
    if (!failure) return [];
    const { location = step.location, message, evidence } = failure;
    return newFinding('step-failed', location, `${step.name}: ${message}`, { evidence });
  });
}

export function notesOnSteps(history: History): string[] {
  const steps = stepsOf(history);
  const { rehearsal, facts } = history;
  const started = (rehearsal && facts?.steps?.filter(({ refusal }) => !refusal)) ?? [];
  const users = new Set(
    started.map(({ index }) => steps[index]).flatMap((step) => (step?.by === 'ssh' ? step.user : [])),
  );
  return [
    ...(rehearsal?.skipped ?? []).map(({ index, why }) => `${steps[index]?.name} was not run, since ${why}`),
    ...[...users].map(
      (user) => `not checked: whether Terraform's key or password logs in as ${user}, since no SSH connection was made`,
    ),
  ];
}

/** What the steps printed, for the run's folder. */
export function logOfSteps(history: History): Record<string, string> {
  const parts = (history.facts?.steps ?? [])
    .toSorted((a, b) => a.index - b.index)
    .map(({ index, output }) => `==> ${stepsOf(history)[index]?.name} <==\n${output.replaceAll('\0', '')}`);
  return parts.length > 0 && history.rehearsal ? { 'steps.log': parts.join('\n') } : {};
}

function explainOutcome(step: GuestStep, { refusal, status, output }: StepOutcome, history: History): Finding[] {
  const { name, upload, user } = step;
  const location = step.command.locate(0) ?? step.location;
  if (refusal) return [explainRefusal(step, refusal)];
  if (upload) {
    const message = `${name} cannot write ${upload.destination} as ${user}`;
    const fix =
      'its folder must exist and be open to that user: send it to /tmp, and move it with sudo in a remote-exec';
    // biome-ignore lint/suspicious/noControlCharactersInRegex: scp's own marks
    const evidence = lastLines(output.replace(/[\0-\x02]/g, ''));
    return status ? [newFinding('step-failed', location, message, { evidence, fix })] : [];
  }
  const run = history.runs.find(({ deployed }) => deployed === step);
  if (run) return hungUpIn(run, step);
  if (status) return [scriptFailed({ name: `of ${name}`, location, status, output }, history)];
  const message = `${name} was not followed, so a failure before its last command would go unseen`;
  return history.traced ? [newFinding('commands-not-watched', location, message)] : [];
}

function explainRefusal(step: GuestStep, { kind, said, path, status }: NonNullable<StepOutcome['refusal']>): Finding {
  const { name, location, user } = step;
  const notStarted = (why: string, fix: string): Finding =>
    newFinding('step-not-started', location, `${name} cannot start: ${why}`, { fix });
  switch (kind) {
    case 'no-user':
      return notStarted(
        `the machine has no user ${said}`,
        "name the image's own user, or make this one in the user-data",
      );
    case 'no-ssh':
      return notStarted(`nothing listens on port ${said} once cloud-init has ended`, "give the connection sshd's port");
    case 'unwritable':
      return notStarted(
        `${step.runAs ?? user} cannot write its script to ${path}: ${said}`,
        step.by === 'ssh' ? 'choose another `script_path`' : 'let that user into its home folder',
      );
    case 'broken':
      return newFinding('machine-error', location, `${name} could not be started in the guest`, { evidence: said });
    case 'download': {
      const { origin, pathname, hostname } = new URL(step.downloads?.find((one) => one.path === path)?.url ?? 'file:');
      // A signature in the query is a secret.
      const url = origin + pathname;
      if (status && !STORAGE.test(hostname)) return notStarted(`${url} answers with ${said}`, 'mend the URL');
      return newFinding('step-download-failed', location, `${name} was not run: the guest cannot fetch ${url}`, {
        evidence: said,
        subject: { kind: 'command', text: '', wanted: { urls: [url] } },
        fix: `add to the scenario:\n${mockLines({ urls: [url] })}`,
      });
    }
  }
}

/** The jobs that were still running when the SSH session closed, and died of that. */
function hungUpIn(run: ScriptRun, { by, name }: GuestStep): Finding[] {
  const killed = placesIn(run).filter(({ step }) => step.site.isBackground && step.process?.end?.signal === SIGHUP);
  return killed.slice(0, by === 'ssh' ? 1 : 0).map(({ step }) =>
    newFinding(
      'step-job-ended',
      locationOf(step),
      `\`${quoteOf(step)}\` is killed when ${name} closes its connection`,
      {
        fix: 'run it as a systemd unit, or with `sudo systemd-run`',
      },
    ),
  );
}
