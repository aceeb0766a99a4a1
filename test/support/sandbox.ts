import { execa } from 'execa';
import { hostSettings } from '../../harness/host/settings.js';
import { sandboxStatus } from '../../harness/sandbox/index.js';

export const SANDBOX_DIR = hostSettings(process.env).sandboxDir;
/** `make test-full` brings this one up. */
export const INCUS_SANDBOX_DIR = `${SANDBOX_DIR}-incus`;

export async function runningSandbox(dir = SANDBOX_DIR) {
  const status = await sandboxStatus(dir);
  if (!status.running) throw new Error(`the sandbox in ${dir} is not running; run the tests through make`);
  return status;
}

/** Runs a plain `lxc` or `incus` on a sandbox. */
export async function sandboxClient(args: string[], dir = SANDBOX_DIR) {
  const { backend, env } = await runningSandbox(dir);
  return execa(backend === 'lxd' ? 'lxc' : 'incus', args, { env, stdin: 'ignore' });
}

/** Every guest in a sandbox, other tests' too. */
export async function guestNames(dir = SANDBOX_DIR) {
  const { stdout } = await sandboxClient(['list', '--format=csv', '--columns=n'], dir);
  return stdout.split('\n').filter(Boolean);
}
