// What Ubuntu's 24.04 cloud image has before cloud-init runs.

export function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

export const DEFAULT_USER = 'ubuntu';

export const BASE_USERS = wordSet(`root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc
  _apt nobody systemd-network systemd-timesync systemd-resolve dhcpcd messagebus syslog uuidd tss sshd pollinate tcpdump
  landscape fwupd-refresh polkitd _chrony ec2-instance-connect`);

/** Groups without a user of the same name. */
export const BASE_GROUPS = wordSet(`adm tty disk kmem dialout fax voice cdrom floppy tape sudo audio dip operator src
  shadow utmp video sasl plugdev staff users nogroup systemd-journal crontab input sgx kvm render _ssh rdma admin netdev lxd`);

/** Programs that are there already, so naming their package in `packages` changes nothing. */
export const BASE_PROGRAMS =
  wordSet(`bash curl wget git jq vim nano tmux screen htop rsync python3 perl gpg openssl sudo
  tar gzip zstd less lsof strace tcpdump parted gdisk mdadm ufw iptables ethtool cryptsetup cron logrotate rsyslog sed
  grep gawk file patch ed time bc telnet ftp byobu man hostname mount util-linux cpio apt dpkg ssh lshw hdparm fdisk
  dmidecode xxd`);

/** The image's own files, which a command may read or move aside before write_files replaces them. */
export const BASE_FILES =
  /^\/etc\/(hosts|hostname|fstab|sysctl\.conf|ssh\/|default\/|environment|resolv|issue|crontab$|sudoers$|profile$|bash\.bashrc|login\.defs|nsswitch|rsyslog\.conf|pam\.d\/|security\/\w+\.conf|systemd\/\w+\.conf$|apt\/sources\.list($|\.d\/ubuntu\.))/;
