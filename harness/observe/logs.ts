import * as z from 'zod';
import { type GuestHandle, guestHandle } from '../drivers/guest-handle.js';
import { Deadline } from '../host/deadline.js';
import { messageOf } from '../source/errors.js';
import { withoutEscapes } from '../source/printable.js';
import { askOne } from './ask-one.js';
import { MAX_LOG_BYTES, pullText } from './pull.js';

/** The logs that are plain files, which a driver can fetch by itself. */
const FILES = {
  'cloud-init-output.log': '/var/log/cloud-init-output.log',
  'cloud-init.log': '/var/log/cloud-init.log',
  'status.json': '/var/lib/cloud/data/status.json',
};
const NAMES = [...Object.keys(FILES), 'journal.log'];

export interface CollectedLogs {
  /** Unmasked text, by file name. */
  files: Record<string, string>;
  /** What could not be had, and why. */
  problems: string[];
}

const QUESTION = {
  probe: 'boot_logs',
  imports: ['boot_system'],
  args: { maxBytes: MAX_LOG_BYTES },
  answer: z.record(z.string(), z.string().nullable()),
};

/** Fetches a guest's logs in whatever state it is. Never throws. */
export async function collectLogs(guest: GuestHandle, interruption?: AbortSignal): Promise<CollectedLogs> {
  const { files, problems } = await fetchEvenIfOff(guest, interruption);
  const text = await guest.driver.console?.(guest.name).catch(() => undefined);
  return {
    files: { ...files, ...(text && { 'console.log': withoutEscapes(text.slice(-MAX_LOG_BYTES)) }) },
    problems,
  };
}

async function fetchEvenIfOff(guest: GuestHandle, interruption?: AbortSignal): Promise<CollectedLogs> {
  const logs = await fetchLogs(guest, interruption);
  if (Object.keys(logs.files).length > 0 || interruption?.aborted) return logs;
  // A VM that is off gives no files.
  const { driver, name } = guest;
  try {
    if ((await driver.state(name, interruption)) !== 'stopped') return logs;
    await new Deadline('the guest', interruption).run((signal) => driver.start(name, signal), driver.pace.ms('boot'));
  } catch {
    return logs;
  }
  // With a new handle, since the old one has given the guest up.
  const { files, problems } = await fetchLogs(guestHandle(driver, guest), interruption);
  return { files, problems: [...problems, 'the guest was started again for its logs, which end with that boot'] };
}

/** After an `interruption` each way gets a short try. */
async function fetchLogs(guest: GuestHandle, interruption?: AbortSignal): Promise<CollectedLogs> {
  const inTime = <T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    const deadline = new Deadline('the guest');
    const hurry = (): void => deadline.set(guest.driver.pace.ms('interrupted'));
    if (interruption?.aborted) hurry();
    interruption?.addEventListener('abort', hurry);
    return deadline.run(work).finally(() => interruption?.removeEventListener('abort', hurry));
  };
  const { value, error } = await inTime((signal) => askOne(guest, QUESTION, signal));
  if (value) return sort(value, (name) => (name in FILES ? 'the guest has none' : 'journalctl failed or did not end'));

  const texts: Record<string, string | undefined> = {};
  const reasons: Record<string, string> = { 'journal.log': error };
  const pulls = Object.entries(FILES).map(async ([name, path]) => {
    try {
      texts[name] = await inTime((signal) => pullText(guest, path, MAX_LOG_BYTES, signal));
    } catch (failure) {
      reasons[name] = messageOf(failure);
    }
  });
  await Promise.all(pulls);
  return sort(texts, (name) => reasons[name] ?? 'the guest has none');
}

/** Only our own names become files, whatever the guest answers. */
function sort(texts: Record<string, string | null | undefined>, whyMissing: (name: string) => string): CollectedLogs {
  const files: Record<string, string> = {};
  const missing = new Map<string, string[]>();
  for (const name of NAMES) {
    const text = texts[name];
    if (typeof text === 'string') files[name] = text;
    else missing.set(whyMissing(name), [...(missing.get(whyMissing(name)) ?? []), name]);
  }
  return { files, problems: [...missing].map(([why, names]) => `${names.join(', ')} could not be fetched: ${why}`) };
}
