import { z } from 'zod';
import { ProgramTimeoutError } from '../../host/program.js';
import { MachineError } from '../../source/errors.js';
import type { GuestHandle } from '../guest.js';
import { factsSchema, guestSeconds } from './facts.js';

/** One question lasts no longer, so that a driver that hands over output late is still heard from. */
const SLICE_MS = 10_000;
const GATHERING_MS = 60_000;

const answerSchema = z.object({
  state: z.enum(['running', 'ended', 'reboot', 'poweroff']),
  facts: factsSchema.nullish(),
  shutdownIn: guestSeconds.nullish(),
  /** The guest's clock when the probe began, and when it ended. */
  clock: guestSeconds,
  now: guestSeconds,
});

const heartbeatSchema = z.object({
  /** The step that is under way, as cloud-init's log names it. */
  step: z.string().nullable(),
  /** The traced command that is running. */
  command: z.string().nullable(),
  output: z.string().optional(),
  offset: z.number().optional(),
});

export type WatchAnswer = z.output<typeof answerSchema>;
export type Heartbeat = z.output<typeof heartbeatSchema>;

export interface WatchRequest {
  msLeft: number;
  /** Where in cloud-init-output.log to go on from, when following it. */
  followFrom?: number;
  /** A script of the user's shuts the guest down from a background job. */
  scriptsShutDown: boolean;
  /** A connection that is silent for this long is given up: some hang when the guest reboots. */
  patienceMs: number;
  onHeartbeat: (heartbeat: Heartbeat) => void;
  signal: AbortSignal;
}

/** Waits inside the guest until the boot ends, for one slice of time at most. */
export async function watchBoot(guest: GuestHandle, request: WatchRequest): Promise<WatchAnswer> {
  const { msLeft, followFrom, scriptsShutDown, patienceMs, signal } = request;
  const sliceMs = Math.min(SLICE_MS, msLeft);
  const silence = new AbortController();
  const giveUpAfter = (ms: number): NodeJS.Timeout =>
    setTimeout(() => silence.abort(new ProgramTimeoutError('the guest fell silent')), ms);
  let watchdog = giveUpAfter(sliceMs + patienceMs);
  const onEvent = (event: unknown): void => {
    clearTimeout(watchdog);
    watchdog = giveUpAfter(patienceMs);
    const heartbeat = heartbeatSchema.safeParse(event).data;
    if (heartbeat) request.onHeartbeat(heartbeat);
  };
  const question = {
    probe: 'boot_watch',
    imports: ['boot_system', 'boot_logs', 'boot_units', 'boot_shutdown', 'boot_status', 'boot_facts'],
    args: { seconds: sliceMs / 1000, secondsLeft: msLeft / 1000, followFrom, scriptsShutDown },
    answer: answerSchema,
  };
  try {
    const [answer] = await guest.ask([question], {
      timeoutMs: sliceMs + GATHERING_MS,
      signal: AbortSignal.any([signal, silence.signal]),
      onEvent,
    });
    if (answer.error !== undefined) throw new MachineError(`the boot could not be watched: ${answer.error}`);
    return answer.value;
  } finally {
    clearTimeout(watchdog);
  }
}
