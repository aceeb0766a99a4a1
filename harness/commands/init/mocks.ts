// Adds to a scenario the mocks that its last run found missing.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { DEFAULT_OUT, latestRunOf, MISSING_MOCKS } from '../../results/run-folder.js';
import { UsageError } from '../../source/errors.js';
import { displayPath } from '../../source/location.js';
import { joinLacks, type Lacks } from '../../source/wanted.js';

const texts = z.array(z.string()).optional();
const lacksSchema = z.object({
  urls: texts,
  hosts: texts,
  programs: texts,
  aptSources: z.array(z.object({ source: z.string(), keyUrl: z.string().optional(), packages: texts })).optional(),
});

/** Undefined where none of the results with these names has had a run that lacked something. */
export async function lacksOfLastRuns(names: readonly string[], out = DEFAULT_OUT): Promise<Lacks | undefined> {
  const found: Lacks[] = [];
  for (const path of names.map((name) => join(latestRunOf(out, name), MISSING_MOCKS))) {
    const text = await readFile(path, 'utf8').catch(() => undefined);
    try {
      if (text !== undefined) found.push(lacksSchema.parse(JSON.parse(text)));
    } catch {
      throw new UsageError(`${displayPath(path)} is damaged`, { fix: 'run it again first' });
    }
  }
  return found.length > 0 ? joinLacks(found) : undefined;
}
