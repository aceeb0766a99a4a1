import * as z from 'zod';
import { DRIVER_NAMES, DRIVERS_WITH_REMOTES } from '../drivers/registry.js';
import type { DataDisk } from '../source/resource.js';
import { prepareSchema } from './prepare-schema.js';

const SIZE = /^(\d+(?:\.\d+)?) ?([KMGT])(i?B)?$/i;

/** Bytes. `2G` is 2 GiB, as on Multipass; `2GB` is decimal, as on LXD. */
const sizeSchema = z
  .string({ error: 'expected a size with a unit, such as 512MiB or 2GiB' })
  .regex(/^\d+(\.\d+)? ?[KMGTkmgt](i?B)?$/, 'expected a size with a unit, such as 512MiB or 2GiB')
  .transform((text) => {
    const [, amount, prefix = '', suffix] = SIZE.exec(text) ?? [];
    return Math.round(Number(amount) * (suffix === 'B' ? 1000 : 1024) ** ('KMGT'.indexOf(prefix.toUpperCase()) + 1));
  });

export const imageSchema = z
  .string({ error: 'expected an image name in quotes, such as "24.04"' })
  .regex(/^[^-\s]/, 'expected an image name, such as "24.04"');

// These end up in the guest's configuration files, so they must be single words.
const proxyUrlSchema = z
  .url({ protocol: /^https?$/, error: 'expected a URL such as http://proxy.example:3128' })
  .regex(/^[^\s"'\\;]+$/, 'a proxy URL has no spaces or quotes; percent-encode them');

const diskSchema = z
  .strictObject({
    lun: z.int().min(0).max(63).describe("Azure's."),
    device: z
      .string()
      .regex(/^\/dev\/(sd|xvd)[b-z]$/, 'expected a name such as /dev/sdf')
      .describe("Its name in EC2's block device mapping."),
    size: sizeSchema
      .refine((bytes) => bytes >= 2 ** 20 && bytes <= 2 ** 46, 'expected 1MiB to 64TiB')
      .describe('8GiB by default.'),
    late: z.boolean().describe('It is attached once the boot has stood at one step for 10 seconds, or has ended.'),
  })
  .partial()
  .refine(({ lun, device }) => (lun === undefined) !== (device === undefined), 'a disk needs either `lun` or `device`')
  .transform(
    ({ lun, device, size, late }): DataDisk => ({
      slot: device ?? String(lun),
      gigabytes: size && size / 1024 ** 3,
      attachedBy: late ? 'the scenario' : undefined,
    }),
  );

export const guestSchema = z
  .strictObject({
    image: imageSchema.describe(
      'An Ubuntu release ("24.04" by default), or a name that the backend knows. Multipass and QEMU also take a file, and Multipass a URL.',
    ),
    driver: z.enum(DRIVER_NAMES).describe('By default, the first backend that answers.'),
    kind: z.enum(['vm', 'container']).describe('By default, a VM where the backend can start one.'),
    delivery: z.enum(['direct', 'wrapper', 'native']).describe('How the user-data gets into the guest.'),
    prepare: prepareSchema,
    cpus: z
      .int()
      .positive()
      .describe("The backend's default unless given. QEMU's are 1 processor, 2GiB of memory and a 10GiB disk."),
    memory: sizeSchema.describe('`2G` and `2GiB` are binary, and `2GB` is decimal.'),
    disk: sizeSchema.describe('The size of the root disk.'),
    disks: z
      .array(diskSchema)
      .max(16)
      .refine((disks) => new Set(disks.map(({ slot }) => slot)).size === disks.length, 'two disks are in one place')
      .describe(
        "A VM's data disks, instead of those of the Terraform resource. With neither, it gets those that the config names.",
      ),
    profiles: z.array(z.string().min(1)).describe(`Profiles of ${DRIVERS_WITH_REMOTES}, instead of the default one.`),
    project: z.string().min(1).describe(`A project of ${DRIVERS_WITH_REMOTES}.`),
    network: z.string().min(1).describe(`A network of ${DRIVERS_WITH_REMOTES} to attach to.`),
    proxy: proxyUrlSchema.describe(
      'An HTTP proxy for apt and every service, cloud-init included. Checks and the metadata addresses bypass it.',
    ),
    no_proxy: z
      .array(z.string().regex(/^[\w.:*/-]+$/, 'expected a host name, a domain or an address'))
      .describe('Hosts, domains and addresses that bypass the proxy.'),
    ca_certs: z
      .array(z.string().min(1))
      .describe(
        'PEM files that the guest trusts from its start. Like the proxy, they serve `prepare` and stay out of its image.',
      ),
  })
  .partial();

export type GuestSettings = z.output<typeof guestSchema>;
