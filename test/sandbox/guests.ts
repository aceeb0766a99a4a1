import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { expect } from 'vitest';
import { openDriver } from '../../harness/drivers/registry.js';
import type { SandboxStatus } from '../../harness/sandbox/index.js';

export function asRoot(argv: string[]) {
  const [file = '', ...args] = process.getuid?.() === 0 ? argv : ['sudo', ...argv];
  return execa(file, args, { stdin: 'ignore' });
}

/** Plain `lxc` or `incus`, with nothing but the variables that the status gives. */
export function client({ backend, env }: SandboxStatus, ...args: string[]) {
  return execa(backend === 'lxd' ? 'lxc' : 'incus', args, { env, stdin: 'ignore' });
}

export async function launch(sandbox: SandboxStatus, { image = sandbox.image ?? '', userData = '' } = {}) {
  const name = `sandbox-test-${randomBytes(4).toString('hex')}`;
  await client(sandbox, 'launch', image, name, ...(userData ? ['--config', `user.user-data=${userData}`] : []));
  // With a busy daemon, the plain client can miss the end of a short call and wait for ever.
  const driver = openDriver({ driver: sandbox.backend, env: sandbox.env });
  const sh = async (script: string) => {
    const { exitCode, stdout, stderr } = await driver.exec(name, ['sh', '-c', script], { timeoutMs: 280_000 });
    if (exitCode !== 0) throw new Error(`\`${script}\` exited ${exitCode}: ${stderr}`);
    return stdout.toString().replace(/\n$/, '');
  };
  return {
    name,
    sh,
    remove: () => driver.destroy(name),
    async expectCleanBoot() {
      // systemd takes a moment to answer at all.
      const isUp = () => sh('systemctl is-system-running --wait | grep -E "running|degraded"');
      await pRetry(isUp, { retries: 100, factor: 1, minTimeout: 200 });
      const failed = 'systemctl --failed --no-legend --plain | cut -d " " -f 1';
      // Under load, a unit early in the boot can fail to get root's keyring from the kernel. No verdict counts such a unit.
      const show = 'journalctl -b -u $unit | grep -q 237/KEYRING || { echo $unit; journalctl -b -u $unit; }';
      expect(await sh(`for unit in $(${failed}); do ${show}; done`)).toBe('');
      expect(await sh('cloud-init status --wait')).toContain('status: done');
      expect(await sh('grep -E "WARNING|ERROR|DEPRECATED" /var/log/cloud-init.log || true')).toBe('');
    },
  };
}
