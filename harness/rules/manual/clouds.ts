import type { Page } from './page.js';

export const clouds = {
  title: 'Rules: Azure and EC2',
  about:
    "Findings about a machine's resource, its disks, and [the stand-ins](../clouds.md). A resource is judged only by values that are not made up.",
  sections: {
    'The resource': {
      'resource-refused': [
        'The provider or the cloud would refuse the machine: `user_data` with `user_data_base64`, an Azure `user_data` that is not base64 or is over 64 KB, a reserved admin name, a key for another user, a name that is no host name, a LUN used twice, an unknown metadata option, or a tag that EC2 cannot serve while tags are enabled.',
        'Follow the fix.',
      ],
      'user-data-not-read': [
        "cloud-init never sees it. An error where EC2's `http_endpoint` is disabled. A warning for a config or script in Azure's `user_data` beside `custom_data`.",
        'Enable the endpoint; put both parts in `custom_data`.',
      ],
    },
    Disks: {
      'disk-not-attached': [
        'The config uses a LUN that the machine lacks, or the temporary disk of a size without one. A warning where the script looks first, the mount is the default one, or another folder may attach it.',
        'Attach it, or use the right LUN.',
      ],
      'disk-attached-late': [
        'An attachment resource adds the disk after the boot has begun. An error for `disk_setup` and `fs_setup`, a warning for a script that does not wait.',
        'Wait for the device in `runcmd`, then format it.',
      ],
      'disk-path-missing': [
        'A SCSI path on a size whose disks are NVMe, as from v6 on. A warning where the script looks first.',
        'Use `/dev/disk/azure/data/by-lun/N`.',
      ],
      'disk-name-unstable': [
        "`/dev/sdX` can be another disk at each boot on Azure. On EC2's Nitro types it exists only if the image links it.",
        'Name the disk by its LUN or id.',
      ],
      'data-on-temporary-disk': [
        "Azure's temporary disk is mounted on /mnt. It hides what `write_files` and `bootcmd` put there, which is an error on a size known to have one, and it loses what is meant to last.",
        'Use /srv or a data disk.',
      ],
    },
    'The stand-ins': {
      'cloud-not-modelled': [
        'The config uses a disk in a container, or an agent or a service that the stand-in lacks, so a local boot cannot prove that step.',
        'Test the step in the cloud.',
      ],
      'cloud-request-refused': [
        'A request of the bootstrap was refused and never made good. `curl | jq` exits 0 on these and leaves `null` behind. [Refused requests](../clouds.md#refused-requests) says when it is an error.',
        'Use `curl --fail`, retry, and stop the script if the value never comes. Allow the rule where giving up is meant.',
      ],
      'cloud-stand-in-gap': [
        'The stand-in has no answer to a request that the real cloud may serve: nothing supplies that secret, blob, object, parameter or role, or the operation is not modelled. Or a client did not trust its CA. The run is `errored`, and so are the commands and checks that failed in it. A token for a service that is not served is only a warning.',
        'Paste the lines of the fix, or test the step in the cloud. Allow the rule if the config does without the answer.',
      ],
      'cloud-stand-in-failed': [
        'The stand-in was not running at the end of the run.',
        "The guest needs systemd, iproute2, openssl, ca-certificates and a kernel with veth. The evidence has the service's last words.",
      ],
    },
  },
} satisfies Page;
