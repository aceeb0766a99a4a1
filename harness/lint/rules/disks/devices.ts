// Disks that will not be where, or when, the config looks for them.
import { type Finding, newFinding } from '../../../source/finding.js';
import type { DiskLayout } from '../../../source/resource.js';
import { errorIf, type LintContext } from '../../rule.js';
import { type DiskUse, diskUses } from './uses.js';

const LUN = /^\/dev\/disk\/azure\/(?:scsi1\/lun|data\/by-lun\/)(\d+)(?:-part\d+)?$/;
const SCSI_ONLY = /^\/dev\/(disk\/(azure\/(scsi\d|root)|cloud\/azure_root)|sd[a-z])/;
const TEMPORARY = /^(ephemeral0|\/dev\/disk\/(azure\/|cloud\/azure_)resource)/;
const LETTERED = /^\/dev\/(sd|xvd)[b-z]/;

/** One finding for each device, at its first use. */
export function* unreachableDisks(context: LintContext): Iterable<Finding> {
  const { name, disks: layout } = context.cloud;
  if (!layout) return;
  const uses = diskUses(context);
  const judge = (use: DiskUse): Finding | undefined =>
    name === 'ec2' ? mappedName(use, layout) : absence(use, layout);
  const told = new Set<string>();
  for (const use of uses) {
    const disk = use.device.replace(/(-part|(?<=d[a-z]))\d+$/, '');
    if (told.has(disk)) continue;
    const hasOtherChoice = (): boolean =>
      use.care !== undefined && uses.some((other) => other.by === use.by && !judge(other));
    const absent = judge(use);
    const finding = absent
      ? !hasOtherChoice() && absent
      : name === 'azure' && (unstableName(use) ?? lateness(use, uses, layout));
    if (!finding) continue;
    told.add(disk);
    yield finding;
  }
}

function absence(use: DiskUse, { size, disks, isClosed, isNvme, hasTemporaryDisk }: DiskLayout): Finding | undefined {
  const { device, location, by, care, folder = '/mnt' } = use;
  const lun = lunOf(use);
  const isOptional = care === 'probes';
  const isCertain = !isOptional && (typeof by === 'string' || by.runs);
  if (isNvme && SCSI_ONLY.test(device)) {
    const path = `/dev/disk/azure/${/root|sda/.test(device) ? 'os' : `data/by-lun/${lun ?? 'N'}`}`;
    const message = `There is no ${device} on ${size ?? 'this machine'}, whose disks are NVMe.`;
    const fix = `Write \`${path}\`, a link that the package azure-vm-utils makes.`;
    return newFinding('disk-path-missing', location, message, { severity: errorIf(isCertain), fix });
  }
  if (TEMPORARY.test(device) && hasTemporaryDisk === false && !isOptional) {
    const message = `${size} has no temporary disk at ${device}.`;
    const fix = 'Choose a size that has one, such as Standard_D2ds_v5, or use a data disk.';
    // A config for all sizes may repeat the default mount. Any other folder is meant to be on that disk.
    const isDefault = by === 'mount' && /^\/mnt(\/resource)?\/?$/.test(folder);
    return newFinding('disk-not-attached', location, message, { severity: errorIf(isCertain && !isDefault), fix });
  }
  if (lun === undefined || !disks || disks.some(({ slot }) => slot === lun)) return undefined;
  // A script that several machines share may look for a disk that only some have.
  if (isOptional && disks.length === 0) return undefined;
  const attached = disks.length > 0 ? `only LUN ${disks.map(({ slot }) => slot).join(', ')}` : 'no data disk';
  const fix = `Attach a disk with \`lun = ${lun}\`${disks.length > 0 ? ', or use a LUN that is attached' : ''}.`;
  return newFinding('disk-not-attached', location, `This uses LUN ${lun}, and the machine has ${attached}.`, {
    // Another folder may attach a lone VM's disks.
    severity: errorIf(isCertain && (isClosed || disks.length > 0 || by === 'setup')),
    fix,
  });
}

function lateness(use: DiskUse, uses: readonly DiskUse[], { disks }: DiskLayout): Finding | undefined {
  const { by, location } = use;
  const lun = lunOf(use);
  const attachment = disks?.find(({ slot }) => slot === lun)?.attachedBy;
  if (!attachment || by === 'mount' || (by !== 'setup' && !by.runs)) return undefined;
  const isAwaited = uses.some((other) => {
    if (typeof other.by === 'string' || other.care !== 'waits' || !other.by.runs) return false;
    const isInTime = by !== 'setup' || /^boot(cmd|hook)$/.test((other.by.caller?.shell ?? other.by).script.kind);
    return isInTime && (lunOf(other) ?? lun) === lun;
  });
  if (isAwaited) return undefined;
  const message = `${attachment} attaches LUN ${lun} after the machine has started, and ${by === 'setup' ? 'cloud-init sets up disks before that' : 'this does not wait for it'}.`;
  const wait = `until [ -e ${use.device.replace(/-part\d+$/, '')} ]; do sleep 2; done`;
  const fix =
    by === 'setup' ? `Format and mount it in runcmd instead, after \`${wait}\`.` : `Wait for it first: \`${wait}\`.`;
  return newFinding('disk-attached-late', location, message, { severity: errorIf(by === 'setup'), fix });
}

function unstableName({ device, location }: DiskUse): Finding | undefined {
  if (!LETTERED.test(device)) return undefined;
  const message = `On Azure ${device} can be another disk at each boot, even the system's or the temporary one.`;
  const fix =
    'Name it by its LUN, as in `/dev/disk/azure/scsi1/lun0`, or the temporary disk as /dev/disk/azure/resource.';
  return newFinding('disk-name-unstable', location, message, { fix });
}

/** Nitro ignores the names of a block device mapping. Only some images make links for them. */
function mappedName({ device, location, care }: DiskUse, { size, isNvme }: DiskLayout): Finding | undefined {
  if (!isNvme || !LETTERED.test(device) || care === 'probes') return undefined;
  const message = `On ${size} volumes are NVMe devices, and ${device} exists only if the image makes a link for it.`;
  const fix = 'Name it by its id, as /dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol..., without the hyphen.';
  return newFinding('disk-name-unstable', location, message, { fix });
}

function lunOf({ device }: DiskUse): string | undefined {
  return LUN.exec(device)?.[1];
}
