import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { packageFile } from '../../host/package-files.js';
import { runProgram } from '../../host/program.js';
import type { Pace } from '../../host/time-policy.js';
import { MachineError } from '../../source/errors.js';
import type { Backend } from '../driver.js';

export const ACCELERATORS = ['kvm', 'hvf', 'tcg'] as const;

/** What a backend's `env` holds for this driver. */
const settingsSchema = z.object({
  /** The emulator's path. qemu-img is beside it. */
  program: z.string(),
  accelerator: z.enum(ACCELERATORS),
  /** Has a folder for each guest. */
  guests: z.string(),
  cache: z.string(),
  /** Where Ubuntu's cloud images are published. */
  imageUrl: z.string(),
});
export type QemuSettings = z.output<typeof settingsSchema>;

/** What every part of the driver works with. */
export interface Qemu extends QemuSettings {
  sandbox?: string;
  pace: Pace;
  onStatus(text: string): void;
}

export const IS_ARM = process.arch === 'arm64';
export const EMULATOR = IS_ARM ? 'qemu-system-aarch64' : 'qemu-system-x86_64';

export function settingsIn({ env, sandbox }: Backend): QemuSettings & Pick<Qemu, 'sandbox'> {
  return { ...settingsSchema.parse(env), sandbox };
}

export function guestScript(name: string): string {
  return readFileSync(packageFile('harness', 'drivers', 'qemu', 'guest', name), 'utf8');
}

export async function qemuImg({ program, pace }: Qemu, args: string[], signal?: AbortSignal): Promise<string> {
  const options = { signal, timeoutMs: pace.ms('image') };
  const { exitCode, stdout, stderr } = await runProgram(join(dirname(program), 'qemu-img'), args, options);
  if (exitCode !== 0) throw new MachineError(stderr.toString().trim() || `qemu-img ended with exit ${exitCode}`);
  return stdout.toString();
}
