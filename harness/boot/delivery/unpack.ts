import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { z } from 'zod';
import { NoAnswerError } from '../../agent/ask.js';
import type { OverlayFile } from '../../agent/overlay.js';
import { UnreachableError } from '../../drivers/driver.js';
import { ProgramTimeoutError } from '../../host/program.js';
import { formatDuration } from '../../source/duration.js';
import { MachineError, messageOf } from '../../source/errors.js';
import type { GuestHandle } from '../guest.js';

/** An overlay that is sent along, or the file in which the wrapper left it. */
export type OverlaySource = { bundle: string } | { carried: string };

const WRAPPER_TIMEOUT_MS = 600_000;
/** A reboot passes through the stopped state. */
const STOPPED_PATIENCE_MS = 30_000;

/** The files as one line of base64, which no rewriting of YAML can change. */
export function bundleOf(files: readonly OverlayFile[]): string {
  const entries = files.map(({ path, content, mode = 0o644 }) => ({
    path,
    mode,
    content: Buffer.from(content).toString('base64'),
  }));
  return gzipSync(JSON.stringify(entries)).toString('base64');
}

/**
 * Waits for the end of a guest's present boot, wipes cloud-init's memory and logs of it, and writes the overlay, so
 * that the next boot is a first one. A VM's agent that is late, comes and goes, or reboots the guest is ridden out.
 */
export async function unpack(
  guest: GuestHandle,
  source: OverlaySource,
  signal: AbortSignal,
  timeoutMs = WRAPPER_TIMEOUT_MS,
): Promise<void> {
  const question = { probe: 'unpack', args: source, answer: z.null() };
  const deadline = performance.now() + timeoutMs;
  let upAt = performance.now();
  for (;;) {
    try {
      const [{ error }] = await guest.ask([question], { timeoutMs: deadline - performance.now(), signal });
      if (error === undefined) return;
      throw wrapperFailure(error.replace(/^RuntimeError: /, ''));
    } catch (error) {
      if (error instanceof ProgramTimeoutError)
        throw wrapperFailure(`its boot did not end within ${formatDuration(timeoutMs)}`);
      if (!(error instanceof UnreachableError || error instanceof NoAnswerError)) throw error;
      const reason = error instanceof UnreachableError ? error.reason : undefined;
      if (reason === 'locked-out') throw wrapperFailure(error.message);
      if (error instanceof NoAnswerError && /\(exit 12[67]\)/.test(error.message)) {
        throw wrapperFailure(`the image has no Python, and so no cloud-init: ${error.message}`);
      }
      if (reason !== 'not-running') upAt = performance.now();
      else if (performance.now() - upAt > STOPPED_PATIENCE_MS) throw wrapperFailure('the guest turned itself off');
      if (performance.now() + 1000 > deadline) {
        throw wrapperFailure(`the guest did not answer within ${formatDuration(timeoutMs)}: ${messageOf(error)}`);
      }
    }
    await sleep(500, undefined, { signal });
  }
}

export function wrapperFailure(reason: string): MachineError {
  return new MachineError(`the wrapper that delivers the user-data failed: ${reason}`);
}
