import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Run } from '../evaluation/run.js';
import { Unreadable } from '../files.js';

const manifestSchema = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

/** Where `terraform init` put a remote module, if it did. `calls` names the module blocks that lead to it. */
export function installedFolder(calls: readonly string[], run: Run): string | undefined {
  const path = join(run.dir, '.terraform/modules/modules.json');
  if (!existsSync(path)) return undefined;
  const entry = readManifest(path, run).Modules.find(({ Key }) => Key === calls.join('.'));
  const dir = entry && resolve(run.dir, entry.Dir);
  return dir && existsSync(join(dir, '/')) ? dir : undefined;
}

function readManifest(path: string, run: Run): z.output<typeof manifestSchema> {
  const { text } = run.files.text(path);
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    throw new Unreadable(path, 'it is not a list of modules as `terraform init` writes it');
  }
}
