import { readFileSync } from 'node:fs';
import { GUEST_HOME, type Overlay } from '../../../agent/overlay.js';
import { packageFile } from '../../../host/package-files.js';
import type { Pace } from '../../../host/time-policy.js';
import type { UserData } from '../../../userdata/model.js';
import type { Login } from '../../definition.js';
import { meaningOf } from '../errors.js';

const MODULES = ['__init__.py', '__main__.py', 'account.py', 'firewall.py', 'network.py', 'sshd.py', 'system.py'];

// An open session of `ubuntu` changes what these do: it blocks a change to the account, and starts the user's systemd.
// The others can take the login away again in the middle of the boot.
const CONFLICTS_WITH_LOGIN = new RegExp(
  [
    String.raw`\b(userdel|deluser|groupmod|pkill|killall|loginctl|chage|chpasswd|podman|rootless)\b`,
    String.raw`\busermod\b[^\n]{0,200}\s(-[a-zA-Z]*[ludms]\b|--(login|uid|home|move-home|shell))`,
    String.raw`\b(systemctl|systemd-run)\b[^\n]{0,200}--user\b|XDG_RUNTIME_DIR|/run/user/|sudoers`,
    String.raw`\b(ufw|iptables|nft|nftables|firewall-cmd|(Allow|Deny)(Users|Groups))\b`,
    String.raw`\b(netplan|networkctl|networkd|nmcli|ifdown|ifconfig|dhclient|ip( -\w+)? (l|link|a|addr|address|r|route) (set|del|delete|flush|replace))\b`,
  ].join('|'),
);

export const login: Login = {
  wrapperCommand(isImageBuild): string {
    const mode = isImageBuild ? 'build' : 'hold';
    // Without a login Multipass would wait in vain, but it notices a guest that is off.
    return `python3 -I - ${mode} <<'END.' || poweroff -f\n${readGuestFile('wrapper_login.py')}\nEND.`;
  },
  explainFailure: ({ message }) =>
    meaningOf(message) === 'went-off'
      ? `the guest went off, as it does when the image lacks sudo or OpenSSH (${message})`
      : undefined,
  overlay: loginOverlay,
};

function readGuestFile(path: string): string {
  return readFileSync(packageFile('harness/drivers/multipass/guest', path), 'utf8');
}

/** Whether Multipass may log in while the boot still runs, which gives live progress. */
export function mayLogInEarly(userData: UserData): boolean {
  return !userData.incomplete && !userData.parts.some(({ text }) => CONFLICTS_WITH_LOGIN.test(text.text));
}

/** The service that lets Multipass into the boot under test. See ../guest/login/. */
function loginOverlay(userData: UserData, timeoutMs: number, pace: Pace): Overlay {
  const args = [timeoutMs / 1000, mayLogInEarly(userData) ? 'early' : 'late', pace.seconds('tool')];
  const unit = [
    '[Unit]',
    'Description=Login for Multipass, added by bootcheck',
    'DefaultDependencies=no',
    'After=local-fs.target',
    'Conflicts=shutdown.target',
    'Before=shutdown.target',
    '[Service]',
    `WorkingDirectory=${GUEST_HOME}`,
    `ExecStart=-/usr/bin/python3 -ESB -m login ${args.join(' ')}`,
  ];
  return {
    files: [
      ...MODULES.map((file) => ({ path: `${GUEST_HOME}/login/${file}`, content: readGuestFile(`login/${file}`) })),
      { path: '/etc/systemd/system/bootcheck-login.service', content: `${unit.join('\n')}\n` },
      {
        path: '/etc/systemd/system/sysinit.target.d/bootcheck-login.conf',
        content: '[Unit]\nWants=bootcheck-login.service\n',
      },
    ],
    notes: [
      'Multipass logs in as ubuntu, so its key was added; if the config gave that account no login or no sudo, ' +
        'or made none, that was added once cloud-init had ended, as was an exception to any rate limit or ban on SSH',
    ],
  };
}
