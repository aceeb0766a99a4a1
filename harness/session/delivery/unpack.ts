import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import * as z from 'zod';
import { NoAnswerError } from '../../agent/ask.js';
import type { OverlayFile } from '../../agent/overlay.js';
import { UnreachableError } from '../../drivers/driver.js';
import type { GuestHandle } from '../../drivers/guest-handle.js';
import { ProgramTimeoutError } from '../../host/program.js';
import { pauseMs } from '../../host/time-policy.js';
import { formatDuration } from '../../source/duration.js';
import { MachineError } from '../../source/errors.js';

/** The files as a gzipped tar in base64. */
export async function bundleOf(files: readonly OverlayFile[]): Promise<string> {
  const { packTar } = await import('modern-tar');
  const entries = files.map(({ path, content, mode = 0o644 }) => ({
    header: { name: path.slice(1), mode, size: Buffer.byteLength(content) },
    body: content,
  }));
  return gzipSync(await packTar(entries)).toString('base64');
}

/**
 * Writes a bundle once the guest's wrapper has run: `unpack` after the boot of an image's builder, and `start_over` in a
 * boot that is held. A VM's agent that is late, comes and goes, or reboots the guest is waited for.
 */
export async function unpack(
  guest: GuestHandle,
  probe: 'unpack' | 'start_over',
  bundle: string,
  signal: AbortSignal,
): Promise<void> {
  const { pace } = guest.driver;
  const startedAt = performance.now();
  const msLeft = (): number => startedAt + pace.ms('boot') - performance.now();
  let upAt = startedAt;
  const pause = (): number => pauseMs(performance.now() - startedAt, 500 * pace.slowness);
  // The guest's speed is not known yet, and a try that is given up goes on taking its processor from the boot.
  for (let patience = pace.stretch; ; await sleep(pause(), undefined, { signal })) {
    try {
      const question = { probe, imports: ['unpack'], args: { bundle }, work: Math.max(0, msLeft()), answer: z.null() };
      const [{ error }] = await guest.askOnce([question], { signal, patience });
      if (error === undefined) return;
      throw wrapperFailure(error.replace(/^RuntimeError: /, ''));
    } catch (error) {
      const isSilence = error instanceof ProgramTimeoutError;
      if (!(isSilence || error instanceof UnreachableError || error instanceof NoAnswerError)) throw error;
      if (isSilence) patience *= 2;
      const reason = error instanceof UnreachableError ? error.reason : undefined;
      if (reason === 'locked-out') throw wrapperFailure(error.message);
      if (error instanceof NoAnswerError && /\(exit 12[67]\)/.test(error.message)) {
        throw wrapperFailure(`the image has no Python, and so no cloud-init: ${error.message}`);
      }
      // A reboot passes through the stopped state.
      if (reason !== 'not-running') upAt = performance.now();
      else if (performance.now() - upAt > pace.ms('reboot')) throw wrapperFailure('the guest turned itself off');
      if (msLeft() > 0) continue;
      const limit = formatDuration(pace.ms('boot'));
      throw wrapperFailure(
        isSilence ? `it did not end within ${limit}` : `the guest did not answer within ${limit}: ${error.message}`,
        'if the guest is only slow, raise `--timeout`',
      );
    }
  }
}

export function wrapperFailure(reason: string, fix?: string): MachineError {
  return new MachineError(`the wrapper that delivers the user-data failed: ${reason}`, { fix });
}
