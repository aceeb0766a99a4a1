import { dirname, resolve } from 'node:path';
import { type Plan, planBoots } from '../../plan/plan.js';
import type { Target } from '../../scenario/targets.js';
import { Backends } from '../../session/backends.js';
import { messageOf } from '../../source/errors.js';
import { planQueue } from '../jobs.js';
import { FollowedFiles } from './followed-files.js';
import { guestInputs, Watched, type WatchOptions } from './watched.js';

// What mends a wrong call may be a file that is not followed yet.
const RETRY_MS = 1000;
// A spare doubles a scenario's guests, and a VM's memory with them.
/** Limit: scenarios for which a watch keeps a spare guest. */
const MAX_WITH_SPARES = 3;

/** Runs the targets, and again whenever one of their files changes, until `signal` aborts. */
export async function watch(targets: readonly Target[], options: WatchOptions & { jobs?: number }): Promise<void> {
  const { signal } = options;
  const backends = new Backends(options);
  let plans: Plan[] = [];
  const queue = planQueue(backends, options, () => plans);
  const watched = new Map<string, Watched>();
  const files = new FollowedFiles();
  let mistake: string | undefined;

  const refresh = async (): Promise<void> => {
    const readAt = Date.now();
    plans = await planBoots(targets, options);
    for (const path of plans.flatMap((plan) => [...plan.inputs, ...guestInputs(plan, options)]))
      await files.add(path, readAt);
    for (const dir of plans.flatMap(terraformFolders)) await files.addTerraformFolder(dir);
    for (const plan of plans) {
      const one = watched.get(plan.name) ?? new Watched(plan.name, backends, queue, options);
      watched.set(plan.name, one);
      // Even if all is as it was before a mistake, the mistake must not stay the last word.
      one.update(plan, { mayHaveSpare: plans.length <= MAX_WITH_SPARES, mustReport: mistake !== undefined });
    }
    mistake = undefined;
    for (const [name, one] of watched) {
      if (plans.some((plan) => plan.name === name)) continue;
      watched.delete(name);
      await one.close();
      options.onDropped?.(name);
    }
  };

  try {
    // At the start there is nothing to watch yet, so a wrong call ends it.
    await refresh();
    for (;;) {
      const isSaved = await files.nextChange(signal, mistake === undefined ? undefined : RETRY_MS);
      if (signal.aborted) break;
      await refresh().catch((error) => {
        if (!signal.aborted && (isSaved || messageOf(error) !== mistake)) options.onError(error);
        mistake = messageOf(error);
      });
    }
  } finally {
    await Promise.all([...watched.values()].map((one) => one.close()));
    await backends.swept();
  }
}

/** The root module's folder and its modules'. */
function terraformFolders({ scenario: { settings, folderOf }, inputs }: Plan): string[] {
  if (!settings.terraform) return [];
  return [
    resolve(folderOf(['terraform', 'dir']), settings.terraform.dir ?? '.'),
    ...inputs.filter((path) => /\.(tf|tofu)$/.test(path)).map(dirname),
  ];
}
