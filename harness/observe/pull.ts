import { GUEST_HOME } from '../agent/overlay.js';
import type { GuestHandle } from '../drivers/guest-handle.js';
import { sha256 } from '../source/sha256.js';
import type { BootFacts } from './facts.js';

/** Limit: a saved log. A longer one keeps its start and its end, or only its start if nothing can run in the guest. */
export const MAX_LOG_BYTES = 4 * 1024 * 1024;
const MAX_FACT_BYTES = 16 * 1024 * 1024;

/** A file's text by the driver's own means, which need nothing to run in the guest. */
export async function pullText(
  guest: GuestHandle,
  path: string,
  maxBytes: number,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const content = await guest.pull(path, maxBytes + 1, signal);
  if (content === undefined || content.length <= maxBytes) return content?.toString();
  const kept = content.subarray(0, content.lastIndexOf('\n', maxBytes - 1) + 1);
  return `${kept}[bootcheck: cut here, at byte ${kept.length}: the rest is left out]\n`;
}

/** What a guest's files alone say of its boot. Undefined where the driver can read none of its logs. */
export async function pullFacts(guest: GuestHandle, signal: AbortSignal): Promise<BootFacts | undefined> {
  /** Null for a file that could not be read, which must not cost the others. */
  const text = (path: string, most = MAX_FACT_BYTES): Promise<string | undefined | null> =>
    pullText(guest, path, most, signal).catch(() => null);
  const userDataHash = async (): Promise<string | undefined> => {
    const instance = (await text('/var/lib/cloud/data/instance-id'))?.trim().replaceAll('/', '_');
    const path = `/var/lib/cloud/instances/${instance}/user-data.txt`;
    const userData = instance && (await guest.pull(path, MAX_FACT_BYTES, signal).catch(() => undefined));
    return userData ? sha256(userData) : undefined;
  };
  const [log, output, trace, result, osRelease, hash] = await Promise.all([
    text('/var/log/cloud-init.log'),
    text('/var/log/cloud-init-output.log', MAX_LOG_BYTES),
    text(`${GUEST_HOME}/bootcheck_trace/records.jsonl`),
    text('/var/lib/cloud/data/result.json'),
    text('/usr/lib/os-release'),
    userDataHash(),
  ]);
  signal.throwIfAborted();
  if (log === null && !trace) return undefined;
  return {
    installed: Boolean(log || trace),
    hasPython: true,
    hasResult: typeof result === 'string',
    arch: undefined,
    hostname: undefined,
    osRelease: osRelease ?? undefined,
    userDataHash: hash,
    instances: [],
    fullDisks: [],
    units: [],
    jobs: [],
    processes: [],
    runningOutput: undefined,
    status: undefined,
    log: log ?? '',
    output: output ?? '',
    trace: trace ?? '',
    hookErrors: '',
  };
}
