import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Target } from '../../scenario/targets.js';
import { UsageError } from '../../source/errors.js';
import { Backends } from '../backends.js';
import { defaultJobs } from '../batch.js';
import { type Plan, planBoots } from '../plan.js';
import { guestInputs, Watched, type WatchOptions } from './watched.js';

// Polling, unlike change events, follows a file that an editor replaces, on every file system.
const POLL_MS = 25;
const POLL_MS_A_FILE = 0.5;
// A spare doubles a scenario's guests, and a VM's memory with them.
const MOST_WITH_SPARES = 3;

/** Runs the targets, and again whenever one of their files changes, until `signal` aborts. */
export async function watch(targets: readonly Target[], options: WatchOptions & { jobs?: number }): Promise<void> {
  const { signal } = options;
  const backends = new Backends(options);
  const queue = pLimit(options.jobs ?? defaultJobs());
  const watched = new Map<string, Watched>();
  const stamps = new Map<string, string>();

  const follow = async (plans: Plan[]): Promise<void> => {
    for (const path of plans.flatMap((plan) => [...plan.inputs, ...guestInputs(plan)])) await remember(stamps, path);
    for (const plan of plans) {
      const one = watched.get(plan.name) ?? new Watched(plan.name, backends, queue, options);
      watched.set(plan.name, one);
      one.update(plan, plans.length <= MOST_WITH_SPARES);
    }
    for (const [name, one] of watched) {
      if (!plans.some((plan) => plan.name === name) && watched.delete(name)) await one.close();
    }
  };

  try {
    // At the start there is nothing to watch yet, so a wrong call ends it.
    await follow(await planBoots(targets, options));
    while (await nextChange(stamps, signal)) {
      await planBoots(targets, options).then(follow, async (error) => {
        if (error instanceof UsageError && error.location) await remember(stamps, error.location.file);
        if (!signal.aborted) options.onError(error);
      });
    }
  } finally {
    await Promise.all([...watched.values()].map((one) => one.close()));
    await backends.swept();
  }
}

async function remember(stamps: Map<string, string>, path: string): Promise<void> {
  if (!stamps.has(resolve(path))) stamps.set(resolve(path), await stampOf(path));
}

/** Waits until a file has changed and is still again. False once `signal` has aborted. */
async function nextChange(stamps: Map<string, string>, signal: AbortSignal): Promise<boolean> {
  let hasChanged = false;
  while (!signal.aborted) {
    await sleep(POLL_MS + POLL_MS_A_FILE * stamps.size);
    let isChanging = false;
    for (const [path, before] of stamps) {
      const now = await stampOf(path);
      stamps.set(path, now);
      isChanging ||= now !== before;
    }
    if (hasChanged && !isChanging) return true;
    hasChanged ||= isChanging;
  }
  return false;
}

async function stampOf(path: string): Promise<string> {
  const stats = await stat(path).catch(() => undefined);
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}
