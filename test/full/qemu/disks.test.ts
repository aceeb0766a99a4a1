import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/cli.js';
import { folderWith } from '../../support/files.js';
import { errorsOf } from '../../support/multipass/targets.js';
import { allowForEmulation, runOnQemu } from '../../support/qemu.js';

allowForEmulation();

function fixture(name: string, edits: Record<string, (text: string) => string> = {}) {
  const folder = folderWith();
  cpSync(join(import.meta.dirname, 'fixtures', name), folder, { recursive: true });
  for (const [file, edit] of Object.entries(edits))
    writeFileSync(join(folder, file), edit(readFileSync(join(folder, file), 'utf8')));
  return folder;
}

const errorsIn = ({ result }) => errorsOf(result).map(({ rule, file, line }) => `${file}:${line} ${rule}`);

test('a scale set with a data disk, the temporary disk, swap and a module passes, and a reboot loses nothing', async () => {
  const { result } = await runOnQemu(['.', '--reboot'], { cwd: fixture('scale-set') });
  expect(result).toMatchObject({ outcome: 'passed', findings: [], guest: { kind: 'vm', datasource: 'azure' } });
});

test('the temporary disk can be split with an MBR, into /mnt and swap', async () => {
  const config = `#cloud-config
disk_setup:
  ephemeral0: {table_type: mbr, layout: [75, [25, 82]], overwrite: true}
fs_setup:
  - {device: ephemeral0.1, filesystem: ext4, overwrite: true}
  - {device: ephemeral0.2, filesystem: swap}
mounts:
  - [ephemeral0.1, /mnt, auto, "defaults,nofail"]
  - [ephemeral0.2, none, swap, "sw,nofail", "0", "0"]
`;
  const scenario = 'terraform: {dir: .}\nchecks: [{command: swapon --show, stdout: {contains: partition}}]\n';
  const cwd = fixture('scale-set', { 'cloud-init.yaml': () => config, 'scenario.yaml': () => scenario });
  expect((await runOnQemu(['.'], { cwd })).result).toMatchObject({ outcome: 'passed', findings: [] });
});

const LATE = `resource "azurerm_linux_virtual_machine" "db" {
  size        = "Standard_D2ds_v5"
  custom_data = filebase64("cloud-init.yaml")
}
resource "azurerm_virtual_machine_data_disk_attachment" "db" {
  virtual_machine_id = azurerm_linux_virtual_machine.db.id
  lun                = 3
}
`;

test.each([
  ['the wrong LUN', (text: string) => text.replace('lun          = 3', 'lun          = 2'), 'disk-not-attached'],
  ['a late disk', () => LATE, 'disk-attached-late'],
])('with %s it fails at the line, in lint and in the boot', async (_, edit, rule) => {
  const cwd = fixture('scale-set', { 'main.tf': edit });
  expect(errorsIn(await runOnQemu(['.'], { cwd }))).toEqual([`cloud-init.yaml:3 ${rule}`]);
  const booted = await runOnQemu(['.', '--no-lint'], { cwd });
  expect([booted.exitCode, errorsIn(booted)]).toEqual([
    1,
    ['cloud-init.yaml:3 module-warning', 'cloud-init.yaml:5 module-warning', 'scenario.yaml:3 check-failed'],
  ]);
});

test('swap that a reboot loses fails at its line', async () => {
  const byHand = '  - fallocate -l 64M /swapfile && chmod 600 /swapfile && mkswap /swapfile\n  - swapon /swapfile\n';
  const cwd = fixture('scale-set', { 'cloud-init.yaml': (text) => text.replace(/^swap:.*\n/m, '') + byHand });
  const run = await runOnQemu(['.', '--reboot'], { cwd });
  expect([run.exitCode, errorsIn(run)]).toEqual([
    1,
    ['cloud-init.yaml:14 lost-at-reboot', 'scenario.yaml:5 check-failed'],
  ]);
});

test('on EC2 volumes are NVMe, and one that is attached late comes to a script that waits', async () => {
  const { result } = await runOnQemu(['.'], { cwd: fixture('ec2') });
  expect(result).toMatchObject({ outcome: 'passed', findings: [] });
});

test('the shipped scale set passes with its disk, its mocks and its probe', async () => {
  const { result } = await runOnQemu([join(ROOT, 'scenarios/azure-scale-set')]);
  expect([result.outcome, errorsOf(result), result.waived ?? []]).toEqual(['passed', [], []]);
});
