import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import { GUEST_HOME } from '../agent/overlay.js';

/** cloud-init's copies of the user-data and ours, which no line of the config put there. */
const NOT_THE_CONFIGS = [GUEST_HOME, '/var/lib/cloud/seed', '/var/lib/cloud/instances', '/run/cloud-init'];
const MAX_WORDS = 16;

const openFileSchema = z.object({
  path: z.string(),
  mode: z.int(),
  time: z.number(),
  /** The stretches of it that may hold a secret. */
  texts: z.array(z.string()),
});
export type OpenFile = z.output<typeof openFileSchema>;

/** The files that any user can read, were written since `since` by the guest's clock, and may hold one of the secrets. */
export function openFilesQuestion(secrets: readonly string[], since: number): Question<OpenFile[]> {
  // Quoting changes a secret's signs and leaves its words, so the guest narrows the files down by those.
  const clues = secrets.flatMap((value) =>
    [value, Buffer.from(value).toString('base64').replace(/.?=+$/, '')].map((form) => ({
      words: [...new Set(form.match(/[A-Za-z\d]{1,32}/g) ?? [form])].slice(0, MAX_WORDS),
      reach: 6 * Buffer.byteLength(form),
    })),
  );
  return { probe: 'open_files', args: { clues, since, skip: NOT_THE_CONFIGS }, answer: z.array(openFileSchema) };
}
