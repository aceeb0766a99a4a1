import { z } from 'zod';
import { messageOf } from '../source/errors.js';
import type { GuestHandle } from './guest.js';
import { MOST_LOG_BYTES, pullText } from './wait/pull.js';

const ASK_MS = 8000;
const PULL_MS = 6000;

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

/** Fetches a guest's logs in whatever state it is. Never throws. */
export async function collectLogs(guest: GuestHandle, signal?: AbortSignal): Promise<CollectedLogs> {
  try {
    const question = {
      probe: 'boot_logs',
      imports: ['boot_system'],
      args: { mostBytes: MOST_LOG_BYTES },
      answer: z.record(z.string(), z.string().nullable()),
    };
    const [{ value, error }] = await guest.ask([question], { timeoutMs: ASK_MS, signal });
    return value ? sort(value, () => 'the guest has none') : await pullLogs(guest, error, signal);
  } catch (error) {
    return pullLogs(guest, messageOf(error), signal);
  }
}

async function pullLogs(guest: GuestHandle, whyNotAsked: string, signal?: AbortSignal): Promise<CollectedLogs> {
  const limit = AbortSignal.any([AbortSignal.timeout(PULL_MS), ...(signal ? [signal] : [])]);
  const texts: Record<string, string | undefined> = {};
  const reasons: Record<string, string> = { 'journal.log': whyNotAsked };
  await Promise.all(
    Object.entries(FILES).map(async ([name, path]) => {
      try {
        texts[name] = await pullText(guest, path, MOST_LOG_BYTES, limit);
      } catch (error) {
        reasons[name] = messageOf(error);
      }
    }),
  );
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
