import type { CheckSpec } from '../../checks/schema.js';
import type { Result } from '../../source/result.js';

/** What one call found. */
export type Verdict = Pick<Result, 'outcome' | 'findings' | 'checks'>;

export interface ExecOptions {
  /** root by default. */
  user?: string;
  env?: Record<string, string>;
  /** One minute by default, or more on a slow guest. */
  timeoutMs?: number;
}

export interface ExecResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface HttpOptions {
  /** GET by default, or POST when there is a body. */
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  followRedirects?: boolean;
  /** Accept any TLS certificate. */
  insecure?: boolean;
  /** Ten seconds by default, or more on a slow guest. */
  timeoutMs?: number;
}

export interface HttpResponse {
  status: number;
  /** By their names in lower case. */
  headers: Record<string, string>;
  body: string;
  /** Where any redirects led. */
  url: string;
}

/** A booted guest. `exec`, `readFile` and `http` give up to 4 MiB, not masked, and throw when there is no answer. */
export interface Guest extends AsyncDisposable {
  /** Its name on the backend. */
  readonly name: string;
  /** The verdict so far: the boot, the scenario's checks and steps, and each `check` and `reboot` since. */
  readonly result: Result;
  /** Runs text in /bin/sh, or a list as a program and its arguments. Any exit code is an answer. */
  exec(command: string | readonly string[], options?: ExecOptions): Promise<ExecResult>;
  /** A file's text, read as root. */
  readFile(path: string): Promise<string>;
  /** A request from inside the guest, to `/path`, `:port/path` or a URL. Any status is an answer. */
  http(target: string, options?: HttpOptions): Promise<HttpResponse>;
  /** Runs checks that are written as in a scenario. */
  check(checks: CheckSpec | readonly CheckSpec[]): Promise<Verdict>;
  /** Restarts the guest and judges the new boot, without an earlier boot's findings. No check runs again. */
  reboot(): Promise<Verdict>;
  /** Saves the logs and purges the guest, once. Its result is final, and adds the findings of a cloud's stand-in. */
  dispose(): Promise<Result>;
}
