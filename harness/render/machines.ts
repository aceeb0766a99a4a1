/** What a resource does with an attribute: demands base64, or encodes it unless it is base64. */
type Encoding = 'base64' | 'either';

export interface MachineKind {
  /** A message that no machine sends has none. */
  cloud?: 'azure' | 'ec2';
  /** Where the user-data may be, as `block.attribute`. The first that is set counts. */
  sources: Record<string, Encoding>;
}

const AZURE: MachineKind = { cloud: 'azure', sources: { custom_data: 'base64', user_data: 'base64' } };
const EC2: MachineKind = { cloud: 'ec2', sources: { user_data_base64: 'base64', user_data: 'either' } };

/** A `cloudinit_config` by itself. */
export const MESSAGE: MachineKind = { sources: { rendered: 'either' } };

export const MACHINES = new Map<string, MachineKind>([
  ['azurerm_linux_virtual_machine', AZURE],
  ['azurerm_linux_virtual_machine_scale_set', AZURE],
  [
    'azurerm_orchestrated_virtual_machine_scale_set',
    { cloud: 'azure', sources: { 'os_profile.custom_data': 'base64', user_data_base64: 'base64' } },
  ],
  ['azurerm_virtual_machine', { cloud: 'azure', sources: { 'os_profile.custom_data': 'either' } }],
  ['aws_instance', EC2],
  ['aws_spot_instance_request', EC2],
  ['aws_launch_configuration', EC2],
  ['aws_launch_template', { cloud: 'ec2', sources: { user_data: 'base64' } }],
]);
