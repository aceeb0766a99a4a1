// The client learns of an operation's end from an event. A busy daemon before LXD 5.0.4 or 5.21 can send that event
// before it has registered the client, which then waits for ever.
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { LxdClient } from './client.js';

const WAITS_FOR_OPERATION = /^(init|start|stop|delete|config|publish|image delete) /;

const listSchema = z
  .array(z.object({ class: z.string(), resources: z.object({ instances: z.array(z.string()).optional() }).nullish() }))
  .default([]);
const operationsSchema = z.object({ pending: listSchema, running: listSchema });

/** Aborts when the daemon has twice in a row had no work that this call could be waiting for. */
export function watchForMissedEnd(client: LxdClient, args: readonly string[], ended: AbortSignal): AbortSignal {
  const missedEnd = new AbortController();
  const watch = async (): Promise<void> => {
    for (let idleLooks = 0; idleLooks < 2; ) {
      await sleep(client.pace.ms('greeting'), undefined, { signal: ended });
      idleLooks = (await mayBeAtWork(client, args, ended)) ? 0 : idleLooks + 1;
    }
    missedEnd.abort();
  };
  // If the daemon cannot be asked, the call's own deadline still holds.
  if (WAITS_FOR_OPERATION.test(args.join(' '))) watch().catch(() => {});
  return missedEnd.signal;
}

async function mayBeAtWork(client: LxdClient, args: readonly string[], signal: AbortSignal): Promise<boolean> {
  const { pending, running } = operationsSchema.parse(await client.query('/1.0/operations?recursion=1', { signal }));
  const isOurs = (url: string): boolean => args.includes(client.at(posix.basename(url.replace(/\?.*/, ''))));
  return [...pending, ...running].some(
    (operation) => operation.class === 'task' && (operation.resources?.instances?.some(isOurs) ?? true),
  );
}
