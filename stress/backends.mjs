// How stress/chaos.mjs sees what its runs have left, and keeps a bystander, without asking bootcheck.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bootcheck, sandbox, scratch } from '../scripts/measuring.mjs';
import { processesIn } from '../scripts/processes.mjs';

export async function onDaemon(name) {
  const { client, guests, image } = await sandbox();
  // Named as ours are, but not made by us.
  const other = `bootcheck-${name}-0123456789`;
  const remove = (guest) => client(['delete', '--force', guest]);
  return {
    leaked: async () => (await guests()).filter((guest) => guest.includes(name) && guest !== other),
    remove,
    bystander: {
      start: () => client(['launch', image, other]),
      pid: async () => JSON.parse((await client(['query', `/1.0/instances/${other}/state`])).stdout).pid,
      remove: () => remove(other),
    },
  };
}

/** The bystander is a kept guest of another state folder, with the same name in front. */
export function onQemu(name, env) {
  const vms = join(env.BOOTCHECK_STATE_DIR, 'vms');
  const cwd = scratch({ [`${name}.yaml`]: '#cloud-config\nruncmd: [date]\n' });
  const other = { cwd, env: { BOOTCHECK_STATE_DIR: join(cwd, 'state') } };
  return {
    leaked: async () => [...(existsSync(vms) ? readdirSync(vms) : []), ...processesIn(vms)],
    remove: () => bootcheck(['clean'], { env }),
    bystander: {
      start: () => bootcheck(['run', `${name}.yaml`, '--driver', 'qemu', '--keep', 'always'], other),
      pid: async () => processesIn(join(cwd, 'state/vms')).join() || undefined,
      remove: () => bootcheck(['clean', '--kept'], other),
    },
  };
}
