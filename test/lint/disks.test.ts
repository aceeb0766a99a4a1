import { expect, test } from 'vitest';
import { lintFiles } from '../render/linting.js';

const LUN0 = '/dev/disk/azure/scsi1/lun0';
const SETUP = `fs_setup:\n  - {device: ${LUN0}, filesystem: ext4}`;
const WAIT = `until [ -e ${LUN0} ]; do sleep 1; done`;
const DATA = 'custom_data = filebase64("ci.yaml")';

const run = (...commands: string[]) => `runcmd:\n${commands.map((one) => `  - ${JSON.stringify(one)}\n`).join('')}`;
const written = (path: string, more = '') => `write_files:\n  - {path: ${path}, content: x${more}}`;
const scaleSet = (size: string, ...luns: number[]) => `resource "azurerm_linux_virtual_machine_scale_set" "a" {
  sku = "Standard_${size}"
  ${luns.map((lun) => `data_disk { lun = ${lun} }`).join('\n')}
  ${DATA}
}`;
const attached = (lun: string) => `resource "azurerm_linux_virtual_machine" "a" {
  size = "Standard_D2s_v5"
  ${DATA}
}
variable "lun" {}
resource "azurerm_virtual_machine_data_disk_attachment" "a" {
  virtual_machine_id = azurerm_linux_virtual_machine.a.id
  lun = ${lun}
}`;
const ec2 = (type: string) =>
  `resource "aws_instance" "a" {\ninstance_type = "${type}"\nuser_data = file("ci.yaml")\n}`;

async function verdictOf(code: string, config: string) {
  const { verdict } = await lintFiles({ 'main.tf': code, 'ci.yaml': `#cloud-config\n${config}\n` });
  return verdict.map((one) => one.replace(' ci.yaml', ''));
}

test.each([
  [scaleSet('D2s_v5', 1), SETUP, 'error disk-not-attached:3'],
  [scaleSet('D2s_v5'), `disk_setup:\n  ${LUN0}: {layout: true}`, 'error disk-not-attached:3'],
  [scaleSet('D2s_v5', 0), run('mount /dev/disk/azure/data/by-lun/2-part1 /data'), 'error disk-not-attached:3'],
  [attached('10'), run(WAIT, `mkfs.ext4 ${LUN0}`), 'error disk-not-attached:3'],
  [scaleSet('D2s_v5'), 'fs_setup:\n  - {device: ephemeral0, filesystem: ext4}', 'error disk-not-attached:3'],
  [scaleSet('D2s_v5'), 'mounts:\n  - [ephemeral0, /builds, auto, nofail]', 'error disk-not-attached:3'],
  [scaleSet('D2s_v5'), 'mounts:\n  - [ephemeral0, /mnt, auto, nofail]', 'warning disk-not-attached:3'],
  [scaleSet('D2s_v5', 0), 'mounts:\n  - [sdc1, /data]', 'warning disk-name-unstable:3'],
  [scaleSet('D2s_v5', 0), run('disk=/dev/sdc', 'mkfs.ext4 $disk'), 'warning disk-name-unstable:3'],
  [ec2('m6i.large'), run('mkfs.ext4 /dev/xvdf'), 'warning disk-name-unstable:3'],
  [scaleSet('E4ds_v6', 0), SETUP, 'error disk-path-missing:3'],
  [attached('0'), SETUP, 'error disk-attached-late:3'],
  [attached('0'), `${SETUP}\n${run(WAIT)}`, 'error disk-attached-late:3'],
  [attached('0'), run(`mkfs.ext4 ${LUN0}`), 'warning disk-attached-late:3'],
  [scaleSet('D2ds_v5'), written('/mnt/app.ini'), 'error data-on-temporary-disk:3'],
  [scaleSet('D2s_v3'), run('mkdir -p /mnt/postgres'), 'warning data-on-temporary-disk:3'],
  [scaleSet('B2s'), run('dir=/mnt/uploads', 'cp /etc/hosts $dir'), 'warning data-on-temporary-disk:4'],
])('%#: a disk that will not be as the config expects', async (code, config, finding) => {
  expect(await verdictOf(code, config)).toEqual([finding]);
});

test.each([
  [scaleSet('D2s_v5', 0), SETUP],
  [scaleSet('D2s_v6', 0), SETUP.replace('scsi1/lun', 'data/by-lun/')],
  [scaleSet('D2s_v6', 0), run(`for d in ${LUN0} /dev/disk/azure/data/by-lun/0; do [ -e $d ] && mkfs.ext4 $d; done`)],
  [scaleSet('D2s_v5'), run(`if [ -e ${LUN0} ]; then mkfs.ext4 ${LUN0}; fi`)],
  [scaleSet('D2s_v5', 0), run('echo "never use /dev/sdc"', 'df /dev/sda1')],
  [attached('0'), run(WAIT, `mkfs.ext4 ${LUN0}`)],
  [attached('0'), `bootcmd:\n  - ${WAIT}\n${SETUP}`],
  [attached('var.lun'), run(WAIT, `mkfs.ext4 ${LUN0}`)],
  [ec2('t2.micro'), run('mkfs.ext4 /dev/xvdf')],
  [scaleSet('D2s_v5'), written('/mnt/data/app.ini')],
  [scaleSet('D2ds_v5'), run('mkdir -p /mnt/cache /mnt/tmp')],
  [scaleSet('D2ds_v5'), `mounts:\n  - [ephemeral0]\n${written('/mnt/data/app.ini')}`],
  [scaleSet('D2ds_v5', 0), `mounts:\n  - [${LUN0}, /mnt/data]\n${run('mkdir /mnt/data/db')}`],
])('%#: a sound use of disks is left alone', async (code, config) => {
  expect(await verdictOf(code, config)).toEqual([]);
});
