import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bootcheckJson, ROOT } from '../support/cli.js';
import {
  ANSIBLE,
  azureVm,
  customScript,
  expectDeployment,
  health,
  KINDS,
  lbProbe,
  play,
  provisioned,
  remoteExec,
  runCommand,
  server,
  WAIT,
  withConfig,
} from '../support/deployments.js';
import { folderWith } from '../support/files.js';

/** More than one shows that a race is not found by luck. */
const RACES = Number(process.env.BOOTCHECK_RACE_RUNS ?? 1);
const command = (text: string, label = '') =>
  customScript(`  settings = jsonencode({ commandToExecute = "${text}" }) ${label}`);
const labelFirst = (text: string, label: string) => text.replace('\n', ` # => ${label}\n`);

describe.each(Object.entries(KINDS))('%s', (_, { sound, failing, racing }) => {
  test.concurrent('a sound one has no finding', async () => void (await expectDeployment(sound)));
  test.concurrent('a failure is at its line', async () => void (await expectDeployment(failing)));
  test.concurrent.each(Array.from({ length: RACES }, (_, run) => run + 1))('a race is reported in run %i', async () => {
    await expectDeployment(racing);
  });
});

const PACKAGES = '#cloud-config\npackages: [hello]\n';
const HEALTH = '  settings = jsonencode({ protocol = "http", port = 8081, requestPath = "/health" })';

const CHANGES = `#cloud-config
write_files: [{path: /etc/app.conf, content: "a=1\\n"}]
timezone: Europe/Paris
runcmd:
  - sed -i s/1/2/ /etc/app.conf
  - F=/etc/hosts; echo 10.0.0.9 db >> $F
  - useradd app && echo added >> /var/log/cloud-init-output.log
  - mkdir /opt/app
  - echo 'greet() { echo hello; }' > /opt/app/lib.sh
`;
/** Each is a step of its own, since one wait would mend all that follow it. */
const sideBySide = (...scripts: string[]) =>
  withConfig(
    azureVm() + scripts.map((script, index) => runCommand(script).replaceAll('"setup"', `"s${index}"`)).join(''),
    {
      'ci.yaml': CHANGES,
    },
  );
const USES = [
  'grep a=2 /etc/app.conf',
  'cat /etc/hosts',
  'readlink /etc/localtime',
  'D=/opt; cd "$D/app"',
  'D=/opt; if [[ -f $D/app/lib.sh ]]; then echo there; fi',
  'D=/opt; echo 1 > "$D/app/version"',
  'D=/opt; while read -r line; do :; done < "$D/app/lib.sh"',
  'D=/opt; . "$D/app/lib.sh"',
];

const OTHERS = {
  'a file that is only changed races, and so does a path in a variable': sideBySide(
    ...USES.map((script) => `${script} # => error step-races`),
  ),
  'not after a wait, nor for two edits or what changes by the way': sideBySide(
    [WAIT, ...USES].join('\n'),
    'ready() { until [ -f "$1" ]; do sleep 1; done; }\nready /opt/app/lib.sh\nls /opt/app',
    'echo 10.0.0.8 cache >> /etc/hosts\nsed -i s/b/c/ /etc/app.conf',
    'grep root /etc/passwd\ntail -1 /var/log/cloud-init-output.log\nF=/etc/os-release; . $F; cd /opt\n[ -f /etc/app.conf ] && echo there',
  ),
  'apt races for the lock': withConfig(provisioned(remoteExec('sudo apt-get install -y tree # => error step-races')), {
    'ci.yaml': PACKAGES,
  }),
  "a package's program races": withConfig(azureVm() + command('hello', '# => error step-races'), {
    'ci.yaml': PACKAGES,
  }),
  'a wait in an earlier provisioner counts': withConfig(
    provisioned(
      remoteExec(
        "timeout 180 bash -c 'until stat /var/lib/cloud/instance/boot-finished 2>/dev/null; do sleep 1; done'",
      ),
      remoteExec('hello', 'sudo apt-get install -y tree'),
    ),
    { 'ci.yaml': PACKAGES },
  ),
  'a sleep is no wait, and a folder that the step makes sure of is no race': withConfig(
    azureVm() + runCommand('sleep 1\nmkdir -p /opt/app\ntouch /opt/app/own\napp-tool # => error step-races'),
  ),
  'an Azure machine with no user-data is run': {
    'main.tf':
      azureVm().replace(/.*custom_data.*/, '') + command('id azureuser && exit 4', '# => error command-failed'),
  },
  'a step is still judged where the guest lacks something': withConfig(
    azureVm() + command('cp /etc/missing.conf /opt', '# => error command-failed'),
    { 'ci.yaml': '#cloud-config\nruncmd:\n  - modprobe overlay # => machine needs-vm\n' },
  ),
  'a Run Command runs as its user': withConfig(
    azureVm() + runCommand('test "$(id -un)" = azureuser', '  run_as_user = "azureuser"'),
  ),
  'a user that the machine lacks cannot be run as': withConfig(
    azureVm() + labelFirst(runCommand('id', '  run_as_user = "nobody-made-me"'), 'error step-not-started'),
  ),
  'a provisioner may fail where Terraform goes on': withConfig(
    provisioned(
      remoteExec('false').replace('    ]\n', '    ]\n    on_failure = continue\n'),
      remoteExec('touch /etc/x # => error command-failed'),
    ),
  ),
  'a file that cannot be fetched is not held against the config': withConfig(
    azureVm() +
      labelFirst(
        customScript(
          '  settings = jsonencode({ fileUris = ["https://files.example/a.sh"], commandToExecute = "sh a.sh" })',
        ),
        'machine step-download-failed',
      ),
  ),
  "a blob of the folder's own is run, and judged at its lines": withConfig(
    `${azureVm()}resource "azurerm_storage_blob" "setup" {\n  name = "setup.sh"\n  source = "setup.sh"\n}\n` +
      customScript(
        '  settings = jsonencode({ fileUris = [azurerm_storage_blob.setup.url], commandToExecute = "./setup.sh" })',
      ),
    { 'setup.sh': '#!/bin/sh\r\nmv /nowhere /srv # => error command-failed\r\necho done\r\n' },
  ),
  'version 1 of the health extension takes a plain answer, on loopback too': withConfig(
    azureVm() + health('1.0', HEALTH),
    {
      'ci.yaml': server('127.0.0.1'),
    },
  ),
  'version 2 does not': withConfig(azureVm() + health('2.0', `${HEALTH} # => error ready-never`), {
    'ci.yaml': server('127.0.0.1'),
  }),
  'a load balancer does not reach loopback': withConfig(azureVm() + lbProbe(), {
    'ci.yaml': server('127.0.0.1').replace(/\n$/, ' # => error ready-never\n'),
  }),
  'a probe may be answered by what an extension starts': withConfig(
    azureVm() +
      lbProbe() +
      command(`${WAIT}; echo ok > /opt/app/health; systemd-run python3 -m http.server 8081 -d /opt/app`),
  ),
};

test.concurrent.each(Object.entries(OTHERS))('%s', async (_, files) => void (await expectDeployment(files)));

test.concurrent('without leave, nothing runs on the host', async () => {
  const main = provisioned(labelFirst(ANSIBLE, 'warning deployment-not-checked'));
  await expectDeployment(withConfig(main, { 'site.yml': play('fail: {msg: it ran}') }), ['run', '.']);
});

test.concurrent('a step that hangs is named at the time-out', async () => {
  const files = withConfig(provisioned(remoteExec('echo starting', 'sleep 600 # => error boot-timeout')));
  await expectDeployment(files, ['run', '.', '--timeout', '45s']);
});

test.concurrent("untraced, a step's status still counts", async () => {
  const files = withConfig(azureVm() + command('exit 3', '# => error script-failed'));
  const { result } = await expectDeployment(files, ['run', '.', '--no-trace']);
  expect(result.notes).toContain('not checked: whether an extension or a provisioner races with cloud-init');
});

test.concurrent('the steps go on after one that reboots', async () => {
  const rebooting = remoteExec(
    'sudo systemd-run --on-active=1 --timer-property=AccuracySec=1ms reboot',
    'sleep 20',
  ).replace('    ]\n', '    ]\n    on_failure = continue\n');
  const { result } = await expectDeployment(
    withConfig(provisioned(rebooting, remoteExec('touch /etc/x # => error command-failed'))),
  );
  expect(result.notes.join()).toContain('booted 2 times');
});

test.concurrent('the example of a scale set passes, on a plain folder for its disk', async () => {
  const { exitCode, result } = await bootcheckJson(['run', join(ROOT, 'scenarios/azure-scale-set')]);
  expect([exitCode, result.findings]).toEqual([0, []]);
  expect(result.checks).toContainEqual(
    expect.objectContaining({ name: 'ready azurerm_lb_probe.api', outcome: 'passed' }),
  );
});

test.concurrent("a keyserver without a route excuses its repository's package, and no other fault", async () => {
  const config = `#cloud-config
apt:
  sources:
    vendor:
      source: deb https://apt.vendor.example stable main
      keyid: 0123456789ABCDEF0123456789ABCDEF01234567
packages: [vendor-agent]
runcmd: [cp /etc/missing.conf /opt]
`;
  const { result } = await bootcheckJson(['run', 'ci.yaml'], { cwd: folderWith({ 'ci.yaml': config }) });
  expect(result.findings.filter(({ fault }) => !fault).map(({ line }) => line)).toEqual([8]);
  expect(result.findings.find(({ rule }) => rule === 'no-route').fix).toContain(
    'https://apt.vendor.example: {packages: [vendor-agent]}',
  );
});
