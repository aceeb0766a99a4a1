import type { ResultPromise } from 'execa';

/** Resolves once a running command has printed this on standard error. */
export function untilProgress(command: ResultPromise, wanted: RegExp) {
  return new Promise<void>((resolve, reject) => {
    let seen = '';
    command.stderr?.on('data', (chunk) => {
      seen += chunk;
      if (wanted.test(seen)) resolve();
    });
    command.then(() => reject(new Error(`it ended without printing ${wanted}:\n${seen}`)));
  });
}
