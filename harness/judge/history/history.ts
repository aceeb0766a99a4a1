import type { Distro } from '../../distros/distro.js';
import type { BootEvidence } from '../../observe/evidence.js';
import type { BootFacts, Observation } from '../../observe/facts.js';
import { clip } from '../../source/excerpts.js';
import type { Finding } from '../../source/finding.js';
import { type Process, readTrace, type Trace } from '../../trace/records.js';
import type { UserData } from '../../userdata/model.js';
import { type Boot, datasourceIn, readBoots } from './log.js';
import { RunReader } from './run-reader.js';
import type { ScriptRun } from './runs.js';
import { readStatus, type Status } from './status.js';

/** What a boot is judged against. */
export interface BootExpectation {
  userData: UserData;
  /** The names that `cloud-init status` may give the datasource. */
  datasources: readonly string[];
  /** Messages of cloud-init that the harness itself causes. */
  noise: readonly RegExp[];
  /** The hosts that are served inside the guest. One that begins with a dot is a whole domain. */
  servedHosts?: readonly string[];
  /** Those that a mock only names. */
  emptyPackages?: readonly string[];
  mockedCommands?: readonly string[];
  /** A slower bootstrap fails. */
  budgetMs?: number;
  /** What the cloud boots. Missing where that is the guest's own image. */
  cloudImage?: Distro;
  /** What was said before the boot. */
  linted?: readonly Finding[];
}

/** All that is known of the boot under test and of the reboots that it led to. */
export interface History extends BootEvidence, BootExpectation {
  boots: Boot[];
  runs: ScriptRun[];
  /** The user's scripts that systemd started. */
  unitRuns: ScriptRun[];
  /** What was not seen of them. */
  gaps: Omit<Trace, 'scripts' | 'units'> & { isTooLong: boolean };
  status?: Status;
  datasource?: string;
  /** The hash of the user-data before any script could touch it, where that is known. */
  userDataHash?: string;
}

export function readHistory(evidence: BootEvidence, expectation: BootExpectation): History {
  const { facts, since } = evidence;
  const { userData } = expectation;
  const all = readBoots(facts?.log ?? '');
  // The log also holds what came before: the build of the image, or the boot before a deliberate reboot.
  const boots = all.filter(
    (boot) =>
      evidence.isUnwatched ||
      boot.spans.some(({ start, end = start }) => end >= since) ||
      (boot === all.at(-1) && isCurrent(evidence)),
  );
  const startOf = (boot: Boot): number => boot.records[0]?.time ?? since;
  const { scripts, units, ...gaps } = readTrace(facts?.trace ?? '', boots[0] ? startOf(boots[0]) : since);
  const reader = new RunReader(userData, facts);
  const bootOf = ({ time }: Process): number => Math.max(1, boots.findLastIndex((boot) => startOf(boot) <= time) + 1);
  const runs = scripts.flatMap((process) => reader.read(process, bootOf(process)) ?? []);
  // Of a unit that was started again, the last try counts.
  const lastTries = new Map(units.map((process) => [[bootOf(process), process.unit, process.args].join(), process]));
  const unitRuns = [...lastTries.values()].flatMap((process) => reader.readUnit(process, bootOf(process)) ?? []);
  const status = readStatus(facts?.status);
  return {
    ...evidence,
    ...expectation,
    facts: facts && withShortLines(facts),
    boots,
    runs,
    unitRuns,
    gaps: { ...gaps, isTooLong: reader.hasGivenUp },
    status,
    datasource: status?.datasource || boots.map(datasourceIn).findLast(Boolean),
    userDataHash: scripts[0]?.userDataHash ?? facts?.userDataHash,
  };
}

/** Patterns are tried on these texts, and can be slow on a very long line. */
function withShortLines(facts: BootFacts): BootFacts {
  return {
    ...facts,
    output: facts.output.split('\n').map(clip).join('\n'),
    units: facts.units.map((unit) => ({ ...unit, name: clip(unit.name), journal: clip(unit.journal) })),
    jobs: facts.jobs.map((job) => ({ ...job, unit: clip(job.unit) })),
    processes: facts.processes.map((process) => ({ ...process, command: clip(process.command) })),
  };
}

/** Whether the log's last boot is the present one, whatever the clocks say. */
function isCurrent({ ending, facts }: Observation): boolean {
  return ending === 'ended' && facts?.hasResult === true;
}

/** Whether the guest went down after this boot, counted from 1. */
export function wentDownAfter(boot: number, { boots, ending }: History): boolean {
  return boot < boots.length || ending === 'powered-off';
}
