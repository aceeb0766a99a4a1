// What the files of a machine that nobody watched say of its boot, as the facts that a guest would have given.
import * as z from 'zod';
import { packageOutput } from '../../distros/distros.js';
import { UsageError } from '../../source/errors.js';
import type { BootFacts, Observation } from '../facts.js';
import { type GivenFile, type GivenFiles, noLogsIn } from './files.js';
import { isCut, isShared, ofLastInstance, sortLines, spanOf, textOf } from './lines.js';
import { parsed, takeStatus } from './status.js';
import { failedUnitsIn } from './units.js';

const USER_DATA = /^(#cloud-config|#!|## template|Content-Type: multipart)/;
const FIRST_STAGE = "running 'init-local' at ";
/** It got to its end, or was ended. */
const OVER = /Cloud-init v\. \S+ finished at |: finish: modules-final: |received SIG|Received signal /;

const word = z.string().regex(/^[\w.-]{0,40}$/);
const instanceData = z.object({
  v1: z.object({ distro: word, distro_version: word, machine: word }),
});

export interface GivenMachine {
  observation: Observation & { facts: BootFacts };
  /** By the names that they have in a run's folder. */
  logs: Record<string, string>;
  userData?: GivenFile;
  /** What cloud-init logged of the user-data as it saved it. */
  userDataBytes?: number;
  /** What was not at hand, and what is unknown for want of it. */
  gaps: string[];
}

export function readMachine(files: GivenFiles, name: string): GivenMachine {
  const text = textOf(files.text?.bytes);
  const journal = textOf(files.journal?.bytes);
  const console = isShared(text) ? text : textOf(files.console?.bytes);
  const pasted = takeStatus(text);
  const stated = pasted.status ?? takeStatus(textOf(files.status?.bytes)).status;
  const status = files.disabled && !files.log?.bytes.length ? { status: 'disabled' } : stated;
  const printed = textOf(files.output?.bytes);
  const sorted = sortLines(printed || pasted.rest || console || journal);
  const { log, output } = ofLastInstance({
    log: textOf(files.log?.bytes) || sorted.log,
    output: printed || sorted.output,
  });
  if (USER_DATA.test(text)) throw new UsageError(`${name} is user-data, not a log`, { fix: 'give it with --source' });
  const isOutput = /^\/var\/lib\/cloud\/\S+: /m.test(output) || packageOutput('trouble', 'm').test(output);
  if (!log.trim() && !status && !console && !isOutput) throw noLogsIn(name);

  const [since, lastWritten] = spanOf(log);
  const lastBoot = log.slice(Math.max(0, log.lastIndexOf(FIRST_STAGE)));
  const hasResult =
    status?.status === 'done' ||
    status?.status === 'error' ||
    /: finish: modules-final: | finished at \w+, /.test(lastBoot);
  const system = parsed(instanceData, textOf(files.instanceData?.bytes))?.v1;
  const facts: BootFacts = {
    installed: true,
    hasPython: true,
    hasResult,
    arch: system?.machine,
    hostname: undefined,
    osRelease: system && osReleaseOf(system.distro, system.distro_version),
    userDataHash: undefined,
    instances: [],
    fullDisks: [],
    units: failedUnitsIn(journal || console, lastWritten),
    jobs: [],
    processes: [],
    runningOutput: undefined,
    status: status && JSON.stringify(status),
    log,
    output,
    trace: '',
    hookErrors: '',
  };
  const hasDied = facts.units.some(({ name }) => /^cloud-(final|init-main)\./.test(name));
  const isOver = hasResult || hasDied || status?.status === 'disabled' || OVER.test(lastBoot);
  // collect-logs writes the journal's file as it runs.
  const now = Math.max(lastWritten, (!isOver && files.journal?.changedAt) || 0);
  const size = [...log.matchAll(/Writing to \S+\/user-data\.txt - \w+: \[\d+\] (\d+) bytes/g)][0]?.[1];
  const gaps = [
    !/\[DEBUG\]: start: /.test(log) &&
      'which modules ran, and what they logged below a warning: give cloud-init.log too',
    !output.trim() && 'what the commands printed: give cloud-init-output.log too',
    !journal && !console && 'whether a service failed: give the journal too, as `cloud-init collect-logs` does',
    [log, output, journal, console].some(isCut) && 'the middle of a log that is too long',
  ];
  return {
    observation: {
      ending: isOver ? 'ended' : 'logs-end',
      facts,
      since,
      now,
      reached: log !== '',
      console: console || undefined,
    },
    logs: { 'cloud-init.log': log, 'cloud-init-output.log': output, 'journal.log': journal },
    // A script may have emptied it, for the secrets in it.
    userData: files.userData?.bytes.length === 0 && Number(size) > 0 ? undefined : files.userData,
    userDataBytes: size === undefined ? undefined : Number(size),
    gaps: gaps.filter((gap) => gap !== false),
  };
}

function osReleaseOf(id: string, version: string): string {
  return `ID=${id}\nNAME=${id.replace(/^./, (letter) => letter.toUpperCase())}\nVERSION_ID=${version}\n`;
}
