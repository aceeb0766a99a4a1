import { isDeepStrictEqual } from 'node:util';
import { MachineError } from '../../source/errors.js';
import { type Job, listNames, runClient } from '../job.js';
import { BRIDGE_ADDRESS } from '../layout.js';

const POOL = 'default';
const BRIDGE = 'sandbox0';

// The file is sparse, and discard gives the space of deleted guests back to the host.
const BTRFS = ['size=100GiB', 'btrfs.mount_options=user_subvol_rm_allowed,noatime,discard'];

const NETWORK = [`ipv4.address=${BRIDGE_ADDRESS}/16`, 'ipv4.nat=false', 'ipv4.firewall=false', 'ipv6.address=none'];

const PROFILE_URL = '/1.0/profiles/default';
const PROFILE = {
  config: {
    'boot.autostart': 'false',
    // Nesting lets a current systemd confine its services under AppArmor.
    'security.nesting': 'true',
    // The daemon supplies this mount only if the host has it. Left to the guest's systemd, it can fail under load.
    'raw.lxc': 'lxc.mount.entry = mqueue dev/mqueue mqueue nosuid,nodev,noexec,create=dir,optional 0 0',
  },
  devices: { root: { type: 'disk', path: '/', pool: POOL }, eth0: { type: 'nic', name: 'eth0', network: BRIDGE } },
};

/** Gives the daemon its pool, its bridge and a default profile that uses them. */
export async function configureDaemon(job: Job): Promise<void> {
  if (!(await listNames(job, 'storage-pools')).includes(POOL)) await createPool(job);
  await provideBridge(job);
  // A change is applied to every guest, and fails at one that is starting.
  const { config, devices } = JSON.parse(await runClient(job, ['query', PROFILE_URL]));
  const wanted = { config: { ...config, ...PROFILE.config }, devices: { ...devices, ...PROFILE.devices } };
  if (!isDeepStrictEqual({ config, devices }, wanted))
    await runClient(job, ['query', '--request=PATCH', `--data=${JSON.stringify(PROFILE)}`, PROFILE_URL]);
}

async function provideBridge(job: Job): Promise<void> {
  if ((await listNames(job, 'networks')).includes(BRIDGE)) {
    const { used_by } = JSON.parse(await runClient(job, ['query', `/1.0/networks/${BRIDGE}`]));
    if (used_by?.length > 0) return;
    // The profile comes last, so a bridge that nothing uses is of an `up` that was cut short, and may be half made.
    await runClient(job, ['network', 'delete', BRIDGE]);
  }
  await runClient(job, ['network', 'create', BRIDGE, ...NETWORK]);
}

async function createPool(job: Job): Promise<void> {
  try {
    await runClient(job, ['storage', 'create', POOL, 'btrfs', ...BTRFS]);
  } catch (error) {
    if (!(error instanceof MachineError)) throw error;
    job.report(`Using a plain folder for guests, which is slower than btrfs: ${error.message.split('\n').at(-1)}`);
    await runClient(job, ['storage', 'create', POOL, 'dir']);
  }
}
