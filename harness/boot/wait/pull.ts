import { GUEST_HOME } from '../../agent/overlay.js';
import { sha256 } from '../../source/sha256.js';
import type { GuestHandle } from '../guest.js';
import type { BootFacts } from './facts.js';

export const MOST_LOG_BYTES = 4 * 1024 * 1024;
const MOST_FACT_BYTES = 16 * 1024 * 1024;

/** A file's text by the driver's own means, which need nothing to run in the guest. */
export async function pullText(
  { driver, name }: GuestHandle,
  path: string,
  mostBytes: number,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const content = await driver.pull(name, path, mostBytes + 1, signal);
  if (content === undefined || content.length <= mostBytes) return content?.toString();
  const kept = content.subarray(0, content.lastIndexOf('\n', mostBytes - 1) + 1);
  return `${kept}[bootcheck: cut here, at byte ${kept.length}: the rest is left out]\n`;
}

/** What a guest's files alone say of its boot, or undefined where the driver cannot read them. */
export async function pullFacts(guest: GuestHandle, signal: AbortSignal): Promise<BootFacts | undefined> {
  const text = (path: string, most = MOST_FACT_BYTES): Promise<string | undefined> =>
    pullText(guest, path, most, signal);
  try {
    const log = (await text('/var/log/cloud-init.log')) ?? '';
    const instance = (await text('/var/lib/cloud/data/instance-id'))?.trim().replaceAll('/', '_');
    const userDataPath = `/var/lib/cloud/instances/${instance}/user-data.txt`;
    const userData = instance && (await guest.driver.pull(guest.name, userDataPath, MOST_FACT_BYTES, signal));
    return {
      installed: log !== '',
      hasPython: true,
      hasResult: (await text('/var/lib/cloud/data/result.json')) !== undefined,
      arch: undefined,
      hostname: undefined,
      osRelease: await text('/usr/lib/os-release'),
      userDataHash: userData ? sha256(userData) : undefined,
      instances: [],
      fullDisks: [],
      units: [],
      jobs: [],
      processes: [],
      runningOutput: undefined,
      status: undefined,
      log,
      output: (await text('/var/log/cloud-init-output.log', MOST_LOG_BYTES)) ?? '',
      trace: (await text(`${GUEST_HOME}/bootcheck_trace/records.jsonl`)) ?? '',
      hookErrors: '',
    };
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}
