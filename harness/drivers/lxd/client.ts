import pRetry from 'p-retry';
import { type ProgramOptions, type ProgramResult, runProgram } from '../../host/program.js';
import { MachineError } from '../../source/errors.js';
import { type Backend, CutOffError } from '../driver.js';
import { DIALECTS, type Dialect, MESSAGES } from './dialect.js';

const USUAL_TIMEOUT_MS = 120_000;

export interface CallOptions extends Partial<ProgramOptions> {
  /** A failure with these words is an answer, not an error. */
  accept?: RegExp;
}

/** The `lxc` or `incus` program, pointed at one daemon and project. */
export class LxdClient {
  readonly dialect: Dialect;

  constructor(readonly backend: Backend) {
    this.dialect = DIALECTS[backend.driver === 'incus' ? 'incus' : 'lxd'];
  }

  /** A guest's, image's or path's name on this backend's remote. */
  at(name = ''): string {
    return `${this.backend.remote ?? 'local'}:${name}`;
  }

  argv([verb = '', ...args]: readonly string[]): string[] {
    // `query` refuses the flag; its path names the project.
    const project = this.backend.project && verb !== 'query' ? ['--project', this.backend.project] : [];
    return [this.dialect.program, verb, ...project, ...args];
  }

  run(args: readonly string[], options: Partial<ProgramOptions> = {}): Promise<ProgramResult> {
    return runProgram(this.dialect.program, this.argv(args).slice(1), {
      timeoutMs: USUAL_TIMEOUT_MS,
      ...options,
      // Both programs translate their messages.
      env: { ...this.backend.env, LC_ALL: 'C', LANGUAGE: 'C' },
    });
  }

  /** Runs until it succeeds or fails for good. */
  call(args: readonly string[], { accept, ...options }: CallOptions = {}): Promise<ProgramResult> {
    const attempt = async (): Promise<ProgramResult> => {
      const result = await this.run(args, options);
      if (result.exitCode === 0 || accept?.test(result.stderr.toString())) return result;
      throw this.failure(args, result);
    };
    return pRetry(attempt, {
      retries: 8,
      minTimeout: 30,
      signal: options.signal,
      shouldRetry: ({ error }) => MESSAGES.transient.test(error.message),
    });
  }

  async query(path: string, options: CallOptions = {}): Promise<unknown> {
    const project = `${path.includes('?') ? '&' : '?'}project=${encodeURIComponent(this.backend.project ?? 'default')}`;
    const { exitCode, stdout } = await this.call(['query', this.at(path + project)], options);
    return exitCode === 0 ? JSON.parse(stdout.toString()) : undefined;
  }

  failure(args: readonly string[], { exitCode, stderr }: ProgramResult): MachineError {
    const text = stderr.toString();
    // First-use hints come before the error.
    const words = text.slice(Math.max(0, text.indexOf('Error: '))).trim() || `exit ${exitCode}`;
    const fix = MESSAGES.daemonDown.test(words) ? 'bootcheck doctor' : undefined;
    const Failure = exitCode < 0 || MESSAGES.cutOff.test(words) ? CutOffError : MachineError;
    return new Failure(`${this.dialect.program} ${args[0]}: ${words.replace(/^Error: /, '')}`, { fix });
  }
}
