import { mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { DRIVER_NAMES } from '../registry.js';
import { ownerSchema } from './owner.js';

const recordSchema = z.looseObject({
  version: z.literal(1),
  name: z.string().regex(/^bootcheck-[a-z0-9-]+$/),
  kind: z.enum(['vm', 'container']),
  backend: z.object({
    driver: z.enum(DRIVER_NAMES),
    /** Variables that point the client at its daemon. */
    env: z.record(z.string(), z.string()),
    remote: z.string().optional(),
    project: z.string().optional(),
    /** The folder of the sandbox that this is. */
    sandbox: z.string().optional(),
  }),
  /** The run's time-out, from which whoever deals with the guest later takes their own. */
  timeoutMs: z.number().positive().optional(),
  owner: ownerSchema,
  since: z.iso.datetime(),
  /** The backend was asked for the guest and has not answered, so it may yet appear. */
  creating: z.boolean(),
  /** Set on a guest that was kept on purpose: what is needed to check it again. */
  kept: z.record(z.string(), z.unknown()).optional(),
});

/** Written before a guest is asked for, and removed once it is gone. */
export type GuestRecord = z.output<typeof recordSchema>;

export async function writeRecord(stateDir: string, record: GuestRecord): Promise<void> {
  await mkdir(join(stateDir, 'guests'), { recursive: true, mode: 0o700 });
  const path = recordPath(stateDir, record.name);
  const file = await open(`${path}.new`, 'w', 0o600);
  try {
    await file.writeFile(`${JSON.stringify(record, null, 2)}\n`);
    // It must outlive a power cut, as the guest will.
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(`${path}.new`, path);
}

/** Undefined for a record that is gone or that this version cannot read, which is then left alone. */
export async function readRecord(stateDir: string, name: string): Promise<GuestRecord | undefined> {
  try {
    return recordSchema.parse(JSON.parse(await readFile(recordPath(stateDir, name), 'utf8')));
  } catch {
    return undefined;
  }
}

/** Oldest first. */
export async function readRecords(stateDir: string): Promise<GuestRecord[]> {
  const files = await readdir(join(stateDir, 'guests')).catch(() => []);
  const names = files.filter((file) => file.endsWith('.json')).map((file) => file.slice(0, -'.json'.length));
  const records = await Promise.all(names.map((name) => readRecord(stateDir, name)));
  return records.filter((record) => record !== undefined).sort((a, b) => a.since.localeCompare(b.since));
}

export async function removeRecord(stateDir: string, name: string): Promise<void> {
  await rm(recordPath(stateDir, name), { force: true });
  await rm(`${recordPath(stateDir, name)}.new`, { force: true });
}

function recordPath(stateDir: string, name: string): string {
  return join(stateDir, 'guests', `${name}.json`);
}
