import * as z from 'zod';
import type { GuestHandle } from '../drivers/guest-handle.js';
import { Deadline } from '../host/deadline.js';
import { MachineError } from '../source/errors.js';
import { factsSchema, guestSeconds } from './facts.js';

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
  /** The command that a script is running. */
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
  settleMs?: number;
  /** More is to run, so the processes are followed on. */
  stepsFollow?: boolean;
  /** A connection that is silent for this many times the usual wait is given up: some hang when the guest reboots. */
  patience: number;
  onHeartbeat: (heartbeat: Heartbeat) => void;
  signal: AbortSignal;
}

/** Waits inside the guest until the boot ends, for one slice of time at most. */
export async function watchBoot(guest: GuestHandle, request: WatchRequest): Promise<WatchAnswer> {
  const { msLeft, followFrom, scriptsShutDown, patience } = request;
  const { pace } = guest.driver;
  const silence = new Deadline('the guest', request.signal);
  const onEvent = (event: unknown): void => {
    silence.set(patience * pace.ms('heartbeat'));
    const heartbeat = heartbeatSchema.safeParse(event).data;
    if (heartbeat) request.onHeartbeat(heartbeat);
  };
  const question = {
    probe: 'boot_watch',
    imports: [
      'boot_system',
      'boot_logs',
      'boot_units',
      'boot_jobs',
      'boot_shutdown',
      'boot_status',
      'boot_steps',
      'boot_facts',
    ],
    args: {
      secondsLeft: msLeft / 1000,
      followFrom,
      scriptsShutDown,
      stepsFollow: request.stepsFollow ?? false,
      settleSeconds: (request.settleMs ?? pace.ms('settle')) / 1000,
    },
    // Each question takes more of a slow guest's processor, so it gets fewer.
    work: Math.min(pace.ms('slice') * pace.slowness, msLeft),
    answer: answerSchema,
  };
  const [answer] = await silence.run((signal) => guest.askOnce([question], { signal, onEvent, patience }));
  if (answer.error !== undefined) throw new MachineError(`the boot could not be watched: ${answer.error}`);
  return answer.value;
}
