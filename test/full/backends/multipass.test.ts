import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openImages } from '../../../harness/drivers/registry.js';
import { errorsOf, multipassTarget, runOn } from '../../support/multipass/targets.js';

// Ubuntu's default user, on any image.
const WITH_UBUNTU = '#cloud-config\nuser: {name: ubuntu}\n';

async function expectPass(config: string, keys = {}, flags: string[] = []) {
  const { result } = await runOn(await multipassTarget(), config, keys, flags);
  expect(errorsOf(result)).toEqual([]);
  expect(result.outcome).toBe('passed');
  return result;
}

test('logs in during the boot when the config has an ubuntu, and leaves its authorized_keys alone', async () => {
  const waitForLogin = "runcmd: ['until pgrep -u ubuntu sshd; do sleep 1; done']\n";
  await expectPass(WITH_UBUNTU + waitForLogin, {
    checks: [{ command: 'test ! -s /home/ubuntu/.ssh/authorized_keys', exit: 0 }],
  });
});

test("asks for sshd's settings without making its folder", async () => {
  const ask = 'python3 -B -c \'from login.sshd import sshd_settings as ask; assert ask()["port"] == ["22"]\'';
  const command = `cd /var/lib/bootcheck && unshare --mount sh -c 'mount -t tmpfs tmpfs /run && "$@" && ! test -e /run/sshd' sh ${ask}`;
  await expectPass(WITH_UBUNTU, { checks: [{ command, exit: 0 }] });
});

test('stays out of a boot that changes the uid of ubuntu', async () => {
  await expectPass(`${WITH_UBUNTU}runcmd: [sleep 5, usermod -u 2345 ubuntu]\n`);
});

test('gets in when ubuntu has no sudo and an expired password', async () => {
  await expectPass(
    '#cloud-config\nusers: [{name: ubuntu}]\nruncmd: ["! sudo -u ubuntu sudo -n true", chage -d 0 ubuntu]\n',
    { checks: [{ command: 'sudo -n true', user: 'ubuntu', exit: 1 }] },
  );
});

test('stays logged in through a planned shutdown, and leaves sshd alone at a later reboot', async () => {
  const config = '#cloud-config\npower_state: {mode: reboot, delay: 1}\n';
  await expectPass(config, {
    steps: [
      { reboot: true, checks: [{ command: 'systemctl is-active ssh.service ssh.socket | grep -x active', exit: 0 }] },
    ],
  });
});

test.each(['azure', 'ec2'])('boots as %s on the network that the guest had', async (cloud) => {
  const config = `#cloud-config\nruncmd: ["${cloud === 'azure' ? '! id ubuntu && id azureuser' : 'true'}"]\n`;
  const result = await expectPass(config, { cloud });
  expect(result.guest.datasource).toContain(cloud);
});

test('reports a lock-out that comes after the first login', async () => {
  const config = `${WITH_UBUNTU}runcmd:
  - until pgrep -u ubuntu sshd; do sleep 1; done
  - echo Port 2222 >/etc/ssh/sshd_config.d/port.conf; systemctl disable --now ssh.socket; systemctl restart ssh; pgrep -u ubuntu | xargs kill
`;
  const { result } = await runOn(await multipassTarget(), config);
  expect(errorsOf(result)).toMatchObject([{ rule: expect.stringContaining('locked-out') }]);
});

test.each([
  ['ufw', 'ufw allow 2222/tcp; ufw --force enable'],
  ['nftables', "nft 'add table inet wall; add chain inet wall in { type filter hook input priority 0; policy drop; }'"],
])('reports a lock-out by %s as soon as cloud-init has ended, and saves the logs', async (firewall, command) => {
  const config = `${WITH_UBUNTU}packages: [${firewall}]\nruncmd: ${JSON.stringify([command, 'echo got this far'])}\n`;
  const { result, cwd } = await runOn(await multipassTarget(), config);
  expect(errorsOf(result)).toMatchObject([
    { rule: 'locked-out', evidence: expect.stringContaining('a firewall blocks port 22') },
  ]);
  expect(readFileSync(join(cwd, result.artifacts, 'cloud-init-output.log'), 'utf8')).toContain('got this far');
});

test('gets in behind the firewall of a boot that hangs, and reports the hang', async () => {
  const config = '#cloud-config\npackages: [ufw]\nruncmd:\n  - ufw --force enable\n  - sleep 4321\n';
  const { result } = await runOn(await multipassTarget(), config, {
    timeout: process.env.BOOTCHECK_TEST_TIMEOUT ?? '60s',
  });
  expect(errorsOf(result)).toMatchObject([{ rule: expect.stringContaining('time'), line: 5 }]);
});

test('names the ciphers that shut it out', async () => {
  const file = '{path: /etc/ssh/sshd_config.d/strict.conf, content: "Ciphers aes256-gcm@openssh.com,aes128-ctr"}';
  const { result } = await runOn(await multipassTarget(), `#cloud-config\nwrite_files: [${file}]\n`);
  expect(errorsOf(result)).toMatchObject([
    { rule: 'locked-out', evidence: expect.stringContaining('sshd has Ciphers aes256-gcm@openssh.com,aes128-ctr') },
  ]);
});

test('is not kept out by the rate limit and the ban that its own tries have earned', async () => {
  const config = `#cloud-config
users: [{name: deploy}]
packages: [ufw, fail2ban, nftables]
runcmd:
  - until fail2ban-client banned | grep -q '[0-9]'; do sleep 1; done
  - ufw limit 22/tcp && ufw --force enable
`;
  const step = { checks: [{ command: 'ufw status | grep LIMIT', exit: 0 }] };
  await expectPass(config, { steps: Array(8).fill({ run: 'true', ...step }) });
});

test.each([
  'ip link set eth0 down',
  'systemctl stop systemd-networkd.socket systemd-networkd; ip address flush scope global',
])('saves the logs of a config that breaks the network with `%s`', async (command) => {
  const config = `${WITH_UBUNTU}runcmd:\n  - ${command.replace('eth0', '$(ls /sys/class/net | grep ^e)')}\n  - echo got this far\n`;
  const { result, cwd } = await runOn(await multipassTarget(), config);
  expect(errorsOf(result)).toMatchObject([
    { rule: 'locked-out', line: 4, evidence: expect.stringContaining('lost its address') },
  ]);
  expect(readFileSync(join(cwd, result.artifacts, 'cloud-init-output.log'), 'utf8')).toContain('got this far');
});

test('passes a config that only restarts the network', async () => {
  await expectPass(`${WITH_UBUNTU}runcmd: [ip address flush scope global, systemctl restart systemd-networkd]\n`);
});

test('hides the account that it added from a command check, and lets a step change accounts', async () => {
  const checks = [
    { command: 'id ubuntu', exit: 1 },
    { command: 'grep -rc ^ubuntu /etc/passwd /etc/shadow /etc/sudoers.d', exit: 1 },
    { command: 'id -un', user: 'deploy', stdout: { contains: 'deploy' } },
  ];
  const steps = [{ run: 'u=user; "$u"add later', checks: [{ command: 'id later && ! id ubuntu', exit: 0 }] }];
  await expectPass('#cloud-config\nusers: [{name: deploy}]\n', { checks, steps });
});

test('reports a guest that it never reaches as locked out', async () => {
  const config = '#cloud-config\nbootcmd: [ip route flush table main, ip -4 address flush scope global]\n';
  const { result } = await runOn(await multipassTarget(), config, { timeout: '20s' });
  expect(errorsOf(result)).toMatchObject([{ rule: expect.stringContaining('locked-out') }]);
});

test('does not blame the user for a mode that native delivery changed', async () => {
  const config = '#cloud-config\nwrite_files: [{path: /etc/a, permissions: "644"}]\n';
  const keys = { checks: [{ file: '/etc/a', mode: '0644' }] };
  const { result, exitCode } = await runOn(await multipassTarget(), config, keys, ['--delivery', 'native']);
  expect(result.findings).toContainEqual(expect.objectContaining({ rule: 'native-value-changed', line: 2 }));
  expect([result.outcome, exitCode]).toEqual(['errored', 3]);
});

test('builds a prepared image once, with no ubuntu in it, and boots clones of it', async () => {
  const target = await multipassTarget();
  const images = openImages(target.driver.backend);
  const before = await images.list();
  const made = async () => (await images.list()).filter((name) => !before.includes(name));
  onTestFinished(async () => {
    for (const name of await made()) await images.remove(name);
  });
  const prepare = [
    { run: `! id ubuntu || exit 1; useradd app; systemctl restart ssh # ${Date.now()}` },
    { run: 'id -u app >/opt/uid' },
  ];
  const config = '#cloud-config\nruncmd: ["id app && ! id ubuntu && test -s /opt/uid"]\n';
  for (const [note, cpus] of [
    ['built the image just now', 1],
    ['came from the cache', 2],
  ]) {
    const { result } = await runOn(target, config, {
      guest: { prepare, cpus },
      checks: [{ command: `test $(nproc) -ge ${cpus}`, exit: 0 }],
    });
    expect(errorsOf(result)).toEqual([]);
    expect(result.notes.join('\n')).toContain(note);
  }
  expect(await made()).toHaveLength(1);
}, 1_200_000);
