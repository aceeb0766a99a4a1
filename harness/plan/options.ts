import type { DriverName } from '../drivers/registry.js';
import { type Environment, type HostSettings, hostSettings } from '../host/settings.js';
import type { RenderOverrides } from '../render/request.js';
import type { CloudName } from '../source/payload.js';
import type { GuestKind, Progress } from '../source/result.js';

export interface HostOptions {
  /** For `TF_VAR_*`, secrets, and `BOOTCHECK_*_DIR`, but not for variables that stand for flags. `process.env` by default. */
  env?: Environment;
  /** Ends the work. Logs are still saved, and guests purged. */
  signal?: AbortSignal;
}

/** Each of these beats the scenario's own setting. */
export interface RenderOptions extends HostOptions, RenderOverrides {
  cloud?: CloudName;
  /** Take only the scenarios that have one of these tags. */
  tags?: readonly string[];
  /** Take only the results with these names: one combination of a matrix, say. */
  only?: readonly string[];
}

export interface LintOptions extends RenderOptions {
  image?: string;
  /** A file with cloud-init's JSON schema, instead of the image's. */
  schema?: string;
  /** Never download the schema. */
  offline?: boolean;
  /** A mirror of the pinned schema. */
  schemaUrl?: string;
  /** Warnings fail too. */
  strict?: boolean;
}

export interface ChangedOptions {
  /** A branch, a tag or a commit. A scenario for which nothing has changed since then is skipped. */
  changed?: string;
}

export interface BackendOptions extends HostOptions {
  driver?: DriverName;
  remote?: string;
  project?: string;
  /** A cluster member. */
  target?: string;
}

export interface BootOptions extends LintOptions, BackendOptions {
  /** False is `--no-lint`. */
  lint?: boolean;
  /** False is `--no-trace`. */
  trace?: boolean;
  kind?: GuestKind;
  delivery?: 'direct' | 'wrapper' | 'native';
  /** `--timeout`. */
  timeoutMs?: number;
  /** `failed` goes by the result, not by your own assertions. */
  keep?: 'never' | 'failed' | 'always';
  /** Where logs and results go: `rendered` by default. */
  out?: string;
  /** Report the lines of cloud-init-output.log as progress. */
  follow?: boolean;
  /** Reboot the guest at the end, and fail on what that loses. */
  reboot?: boolean;
  /** Let `host` steps run commands on this machine. */
  allowHostSteps?: boolean;
  onProgress?: (scenario: string, progress: Progress) => void;
}

export function environmentOf({ env }: HostOptions): Environment {
  return env ?? process.env;
}

export function settingsOf(options: HostOptions): HostSettings {
  return hostSettings(environmentOf(options));
}
