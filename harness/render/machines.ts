import type { Finding } from '../source/finding.js';
import type { Location } from '../source/location.js';
import type { TerraformResource } from '../source/payload.js';
import { decodeBase64 } from '../terraform/base64.js';
import { Fault, LimitReached, renderWarning } from '../terraform/faults.js';
import type { Settings } from '../terraform/modules/settings.js';
import { asEntries, asItems, asText } from '../terraform/values/expect.js';

/** What a resource does with an attribute: demands base64, or encodes it unless it is base64. */
export type Encoding = 'base64' | 'either';

export interface MachineKind {
  cloud: 'azure' | 'ec2';
  /** Where the user-data may be, as `block.attribute`. The first that is set counts. */
  sources: Record<string, Encoding>;
}

const AZURE: MachineKind = { cloud: 'azure', sources: { custom_data: 'base64', user_data: 'base64' } };

export const MACHINES = new Map<string, MachineKind>([
  ['azurerm_linux_virtual_machine', AZURE],
  ['azurerm_linux_virtual_machine_scale_set', AZURE],
  [
    'azurerm_orchestrated_virtual_machine_scale_set',
    { cloud: 'azure', sources: { 'os_profile.custom_data': 'base64', user_data_base64: 'base64' } },
  ],
  ['azurerm_virtual_machine', { cloud: 'azure', sources: { 'os_profile.custom_data': 'either' } }],
  ['aws_instance', { cloud: 'ec2', sources: { user_data_base64: 'base64', user_data: 'either' } }],
  ['aws_launch_template', { cloud: 'ec2', sources: { user_data: 'base64' } }],
]);

/** The values at a dotted path of blocks that ends in an attribute. */
export function valuesAt(settings: Settings, path: string): NonNullable<ReturnType<Settings['get']>>[] {
  const steps = path.split('.');
  const name = steps.pop() ?? '';
  return steps
    .reduce((outer, type) => outer.flatMap((one) => one.blocks(type)), [settings])
    .flatMap((one) => one.get(name) ?? []);
}

/** Undefined where a detail cannot be evaluated: the user-data does not depend on it. */
export function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Fault && !(error instanceof LimitReached)) return undefined;
    throw error;
  }
}

function textsAt(settings: Settings, ...paths: string[]): string[] {
  return paths.flatMap((path) => attempt(() => valuesAt(settings, path).map(asText)) ?? []);
}

export function describeMachine(
  address: string,
  type: string,
  settings: Settings,
  awsRegion?: string,
): TerraformResource {
  const first = (...paths: string[]): string | undefined => textsAt(settings, ...paths)[0];
  const tags = attempt(() => valuesAt(settings, 'tags').flatMap((map) => [...asEntries(map)]))?.flatMap(
    ([key, value]) => attempt(() => [[key, asText(value)]]) ?? [],
  );
  const isScaleSet = type.endsWith('scale_set');
  const linux = 'os_profile.linux_configuration';
  // Of several zones, the guest stands for an instance in the first.
  const zones = attempt(() => valuesAt(settings, 'zones').flatMap(asItems).map(asText).sort());
  const zone = first('zone', 'availability_zone', 'placement.availability_zone') ?? zones?.[0];
  const sshKeys = textsAt(
    settings,
    'admin_ssh_key.public_key',
    `${linux}.admin_ssh_key.public_key`,
    'os_profile_linux_config.ssh_keys.key_data',
  );
  const prefix = first('computer_name_prefix', `${linux}.computer_name_prefix`, 'name');
  const imdsUserData = first('user_data', 'user_data_base64');
  const details: Partial<TerraformResource> = type.startsWith('aws_')
    ? {
        region: first('region') ?? awsRegion ?? zone?.replace(/[a-z]$/, ''),
        size: first('instance_type'),
        imdsV2Only: first('metadata_options.http_tokens') === 'required',
      }
    : {
        adminUser: first('admin_username', 'os_profile.admin_username', `${linux}.admin_username`),
        sshKeys: sshKeys.length > 0 ? sshKeys : undefined,
        hostname: isScaleSet ? prefix && `${prefix}000000` : first('computer_name', 'os_profile.computer_name', 'name'),
        region: first('location')?.toLowerCase().replaceAll(' ', ''),
        size: first('size', 'vm_size', 'sku', 'sku_name'),
        resourceGroup: first('resource_group_name'),
        scaleSet: isScaleSet ? first('name') : undefined,
        imdsUserData: imdsUserData ? decodeBase64(imdsUserData) : undefined,
        identity: attempt(() => settings.blocks('identity').length > 0),
      };
  const all = { ...details, zone, tags: tags?.length ? Object.fromEntries(tags) : undefined };
  return {
    address,
    type,
    cloud: type.startsWith('aws_') ? 'ec2' : 'azure',
    ...Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
  };
}

/** The name of the image that an Azure resource asks for, or that an `aws_ami` data source searches for. */
export function imageOf(settings: Settings): { name: string; at: Location } | undefined {
  for (const type of ['source_image_reference', 'storage_image_reference'])
    for (const block of attempt(() => settings.blocks(type)) ?? []) {
      const names = textsAt(block, 'publisher', 'offer', 'sku');
      if (names.length === 3) return { name: names.join(':'), at: block.at };
    }
  const byName = attempt(() => settings.blocks('filter'))
    ?.find((filter) => textsAt(filter, 'name')[0] === 'name')
    ?.get('values');
  const [pattern] = byName && 'items' in byName ? byName.items : [];
  return byName && pattern?.kind === 'string' ? { name: pattern.text, at: byName.at } : undefined;
}

export function imageWarnings(image: ReturnType<typeof imageOf>): Finding[] {
  if (!image || /ubuntu.*(24[._]04|noble)/i.test(image.name)) return [];
  const message = `The resource asks for the image ${image.name}, but bootcheck boots Ubuntu 24.04 unless told otherwise.`;
  return [
    renderWarning(
      'image-differs',
      message,
      image.at,
      'Packages and defaults may differ there. Pick a closer guest with --image.',
    ),
  ];
}
