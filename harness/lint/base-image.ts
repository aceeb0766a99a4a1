// What Ubuntu's 24.04 cloud image has before cloud-init runs.

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

export const DEFAULT_USER = 'ubuntu';

export const BASE_USERS = wordSet(`root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc
  _apt nobody systemd-network systemd-timesync systemd-resolve dhcpcd messagebus syslog uuidd tss sshd pollinate tcpdump
  landscape fwupd-refresh polkitd _chrony ec2-instance-connect`);

const USERS_WITHOUT_GROUP = wordSet('sync _apt nobody dhcpcd sshd pollinate ec2-instance-connect');

export const BASE_GROUPS: ReadonlySet<string> = new Set([
  ...[...BASE_USERS].filter((name) => !USERS_WITHOUT_GROUP.has(name)),
  ...wordSet(`adm tty disk kmem dialout fax voice cdrom floppy tape sudo audio dip operator src shadow utmp video sasl
    plugdev staff users nogroup systemd-journal crontab input sgx kvm render _ssh rdma admin netdev lxd`),
]);

/** Programs that are there already and are named as their package, so listing that in `packages` changes nothing. */
export const BASE_PROGRAMS =
  wordSet(`adduser apt bash bc bpftrace byobu cloud-init cpio cron cryptsetup curl dash debconf
  dirmngr dmidecode dmsetup dpkg eatmydata ed efibootmgr eject ethtool fdisk file ftp gawk gdisk git gpg gpgv grep gzip
  hdparm hostname htop info iptables jq kmod kpartx less logrotate lshw lsof man mawk mdadm mokutil mount nano
  needrestart netplan numactl openssl parted passwd pastebinit patch perl pollinate python3 python3.12 rsync screen sed
  sosreport ssh ssh-import-id strace sudo tar tcpdump telnet time tmux trace-cmd ucf ufw unattended-upgrades vim wget
  whiptail xauth xxd zerofree zstd`);

/** The image's own files, which a command may read or move aside before write_files replaces them. */
export const BASE_FILES =
  /^\/etc\/(hosts|hostname|fstab|sysctl\.conf|ssh\/|default\/|environment|resolv|issue|crontab$|sudoers$|profile$|bash\.bashrc|login\.defs|nsswitch|rsyslog\.conf|pam\.d\/|security\/\w+\.conf|systemd\/\w+\.conf$|apt\/sources\.list($|\.d\/ubuntu\.))/;
