import * as z from 'zod';
import type { Question } from '../agent/ask.js';
import { guestFile } from '../agent/guest-files.js';
import { GUEST_HOME, hookFiles, type Overlay } from '../agent/overlay.js';
import type { Pace } from '../host/time-policy.js';
import type { HealthProbe } from '../source/deployment.js';

const SAMPLER = `${GUEST_HOME}/readiness.py`;

/** The tracer runs this while the script waits, so no lucky timing is needed. */
export const SAMPLE_LAST_COMMAND = ['/usr/bin/python3', '-I', '-S', '-B', SAMPLER, 'last-command'];

const sampleSchema = z.object({
  moment: z.enum(['packages', 'deferred-files', 'scripts', 'last-command', 'after-scripts', 'end']),
  /** By the guest's clock, in seconds since 1970. */
  time: z.number(),
  healthy: z.boolean(),
  answer: z.string(),
  /** Why it was asked from the guest itself. */
  fromInside: z.string().optional(),
  /** Of the last sample: what keeps out a probe that the guest itself gets through with. */
  obstacle: z.enum(['firewall', 'loopback']).nullish(),
});
type GuestSample = z.output<typeof sampleSchema>;
/** How the endpoint answered just before `moment`, which was `seconds` into the bootstrap. */
export type Sample = Omit<GuestSample, 'time'> & { seconds: number };

export function readyOverlay(probes: readonly HealthProbe[], sources: string[], pace: Pace): Overlay {
  const settings = probes.map((probe, index) => settingsOf(probe, index, sources, pace));
  return {
    files: [
      ...hookFiles('ready'),
      { path: SAMPLER, content: guestFile('probes/boot/readiness.py') },
      { path: `${GUEST_HOME}/outside.py`, content: guestFile('probes/outside.py') },
      { path: `${GUEST_HOME}/ready.json`, content: JSON.stringify(settings) },
    ],
    notes: [`a hook in cloud-init asked ${probes.map(({ name }) => name).join(' and ')} a few times during the boot`],
  };
}

/** With the `index` that the probe has in the overlay, the boot's samples come too. */
export function samplesQuestion(
  probe: HealthProbe,
  index: number | undefined,
  sources: string[],
  waitMs: number,
  pace: Pace,
): Question<GuestSample[]> {
  return {
    probe: 'readiness',
    imports: ['outside'],
    args: settingsOf(probe, index, sources, pace),
    work: waitMs,
    answer: z.array(sampleSchema),
  };
}

function settingsOf(probe: HealthProbe, index: number | undefined, known: string[], pace: Pace): object {
  const { statuses, state, source, from } = probe;
  const { href: url, port, protocol } = new URL(probe.url);
  // A firewall that does not name the load balancer's address treats it as a stranger's, which is the first.
  const sources = source ? known.filter((one, at) => at === 0 || one === source).slice(-1) : known;
  const waits = { answerSeconds: pace.seconds('health'), connectSeconds: pace.seconds('probation') / 2 };
  const target = { url, port: Number(port) || (protocol === 'https:' ? 443 : 80), isInside: from === 'inside' };
  return { index, ...target, statuses, state, sources, ...waits };
}
