// Which of the calls that a container refused a failed command can be why it failed.
import type { Process, Refusal } from '../../trace/records.js';
import { withDescendants } from '../../trace/records.js';
import type { Step } from '../../trace/steps.js';

const WANTS: Record<Refusal['kind'], string> = {
  mount: 'a mount',
  swap: 'swap',
  module: 'a kernel module',
  clock: 'the clock',
  device: 'a device',
  limit: 'a limit or a priority',
  control: 'changes to the kernel',
  netlink: "this part of the kernel's networking",
  file: 'a kernel setting',
};
/** Programs try these of their own accord, and go on without. */
const OFTEN_TRIED = ['limit', 'control', 'file'];
const DISK = /^\/dev\/((sd|vd|xvd)[a-z]|nvme\d|loop|md\d*\b|mapper\/|dm-|disk\/(azure|cloud|by-(id|path))|sr\d)/;
const DEVICE = /^\/dev\/(kvm|rtc|net\/tun|vhost|nvidia|dri\/|watchdog|kmsg|mem$|zfs)/;
const MODULES = /^(\/usr)?\/lib\/modules\//;
/** Where a setting can be missing for want of a module, or of the first network namespace. Elsewhere it is misspelt. */
const MAY_BE_ABSENT =
  /^\/(proc\/sys\/net\/(core|bridge|netfilter|nf_|ipv4\/(neigh|route|tcp_mem|udp_mem|vs))|sys\/|boot\/)/;
/** Errors that root hardly meets on a machine of its own. */
const DENIED_TO_ROOT =
  /operation not permitted|\bEPERM\b|^(?=.*(permission denied|read-only file system)).*(?<![\w.])\/(proc\/)?sys\//im;
/** A builtin's complaint follows its call at once. */
const SECONDS_TO_COMPLAIN = 0.1;

/** What a step wanted that a container does not have. */
export function refusedTo({ process, event, command, output }: Step): string | undefined {
  const said = `${command.args.join(' ')}\n${output}`;
  if (process) return refusedUnder(process, said);
  const shell = event?.shells.at(-1);
  const recent = shell?.refusals.filter(
    ({ time, line }) => line === event?.line && Math.abs(time - (event?.time ?? 0)) < SECONDS_TO_COMPLAIN,
  );
  return firstWant(recent ?? [], said);
}

/** For a program and all that it started. */
export function refusedUnder(process: Process, said: string): string | undefined {
  const failed = withDescendants(process).filter(({ end }) => end?.status);
  const seen = firstWant(
    failed.flatMap(({ refusals }) => refusals),
    `${said}\n${failed.flatMap(({ args = [] }) => args).join(' ')}`,
  );
  return (
    seen ?? (hasOutrunWatch(process) && DENIED_TO_ROOT.test(said) ? 'what it does not permit even to root' : undefined)
  );
}

/** It failed, and a refusal may have come too late to be seen. */
export function hasOutrunWatch(process: Process): boolean {
  return Boolean(process.end?.status) && withDescendants(process).some(({ end }) => end?.hasOutrun);
}

/** The disk or the device that a script has been looking for since then. */
export function awaitedSince(script: Process, since: number): string | undefined {
  const recent = withDescendants(script).flatMap(({ refusals }) => refusals.filter(({ time }) => time >= since));
  return recent.find(({ path }) => DISK.test(path) || DEVICE.test(path))?.path;
}

function firstWant(refusals: readonly Refusal[], said: string): string | undefined {
  return refusals.map((refusal) => wantOf(refusal, said)).find(Boolean);
}

function wantOf({ kind, error, path }: Refusal, said: string): string | undefined {
  if (DISK.test(path)) return 'a disk';
  if (DEVICE.test(path)) return `the device ${path}`;
  if (MODULES.test(path)) return WANTS.module;
  if (!OFTEN_TRIED.includes(kind)) return WANTS[kind];
  const isNamed =
    path !== '' && [path, path.replace('/proc/sys/', '').replaceAll('/', '.')].some((name) => said.includes(name));
  if (error.startsWith('No such')) return isNamed && MAY_BE_ABSENT.test(path) ? WANTS.file : undefined;
  return isNamed || said.toLowerCase().includes(error.toLowerCase()) ? WANTS[kind] : undefined;
}
