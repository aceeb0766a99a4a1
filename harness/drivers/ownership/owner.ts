import { readFile, readlink } from 'node:fs/promises';
import { hostname } from 'node:os';
import * as z from 'zod';
import { runProgram } from '../../host/program.js';

/** The process that a guest is tied to. */
export const ownerSchema = z.object({
  host: z.string(),
  /** One run of one kernel. */
  boot: z.string(),
  /** The PID namespace, outside which `pid` means nothing. */
  namespace: z.string(),
  pid: z.number().int().positive(),
  /** When the process began, since ids are reused. */
  started: z.string(),
});
export type Owner = z.output<typeof ownerSchema>;

/** `rebooted` is also what a twin of this host looks like, so only a record on this host's disk makes it ours. */
export type OwnerState = 'alive' | 'ended' | 'rebooted' | 'elsewhere';

export async function currentOwner(): Promise<Owner> {
  const [place, started] = await Promise.all([currentPlace(), startOf(process.pid)]);
  return { ...place, pid: process.pid, started: started ?? '' };
}

export async function ownerState(owner: Owner): Promise<OwnerState> {
  const here = await currentPlace();
  if (owner.host !== here.host) return 'elsewhere';
  if (owner.boot !== here.boot) return 'rebooted';
  if (owner.namespace !== here.namespace) return 'elsewhere';
  if (belongsToAnotherUser(owner.pid)) return 'alive';
  return (await startOf(owner.pid)) === owner.started ? 'alive' : 'ended';
}

async function currentPlace(): Promise<Pick<Owner, 'host' | 'boot' | 'namespace'>> {
  if (process.platform !== 'linux') {
    // A Mac's host name changes with its network.
    const told = await ask('/usr/sbin/sysctl', '-n', 'hw.model', 'kern.bootsessionuuid');
    const [host = '', boot = ''] = told.split('\n');
    return { host, boot, namespace: '' };
  }
  const boot = (await readFile('/proc/sys/kernel/random/boot_id', 'utf8')).trim();
  return { host: hostname(), boot, namespace: await readlink('/proc/self/ns/pid') };
}

/** Undefined for a process that has ended, even if its parent has not collected it yet. */
async function startOf(pid: number): Promise<string | undefined> {
  if (process.platform !== 'linux') {
    const [state, ...started] = (await ask('/bin/ps', '-o', 'state=,lstart=', '-p', String(pid))).split(/\s+/);
    return !state || state.startsWith('Z') ? undefined : started.join(' ');
  }
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? undefined : fields[19];
}

// /proc may hide such a process, which must not look like its end.
function belongsToAnotherUser(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

async function ask(program: string, ...args: string[]): Promise<string> {
  const { stdout } = await runProgram(program, args, { timeoutMs: 10_000, env: { TZ: 'UTC', LC_ALL: 'C' } });
  return stdout.toString().trim();
}
