// What Ubuntu's cloud image has and a plainer guest may lack. docs/verified.md names the sources.
import { anyOf, type Contents, readInstalled } from './contents.js';

const INSTALLED = readInstalled(`
  bc bpftrace byobu cpio cryptsetup curl dmidecode dmsetup ed eject ethtool file ftp gawk git hdparm htop info jq kpartx
  less lshw lsof mdadm nano numactl openssl parted pastebinit patch perl python3.12 rsync screen strace tcpdump telnet
  time tmux vim wget whiptail xxd zstd;
  apparmor: aa-status aa-enabled apparmor_parser apparmor.service /etc/apparmor.d;
  apport: apport-cli apport.service /etc/default/apport;
  bind9-dnsutils: dig nslookup nsupdate; bind9-host: host;
  bsdextrautils: column hexdump; btrfs-progs: btrfs mkfs.btrfs; cloud-guest-utils: growpart ec2metadata;
  console-setup: setupcon /etc/default/console-setup /etc/default/keyboard;
  cron: crontab cron.service /etc/cron.d; dosfstools: mkfs.vfat mkfs.fat; fwupd: fwupdmgr fwupd.service;
  gdisk: gdisk sgdisk; gettext-base: envsubst gettext; gnupg: gpg;
  grub2-common: update-grub /etc/default/grub /etc/default/grub.d; initramfs-tools: update-initramfs;
  iptables: iptables ip6tables iptables-save iptables-restore ip6tables-save ip6tables-restore;
  landscape-common: landscape-sysinfo; libcap2-bin: setcap getcap;
  logrotate: logrotate logrotate.timer; lsb-release: lsb_release;
  lvm2: lvm pvcreate vgcreate lvcreate lvextend pvresize vgchange pvs vgs lvs;
  lxd-installer: lxc lxd; man-db: man mandb man-db.timer; modemmanager: ModemManager.service;
  motd-news-config: motd-news.timer motd-news.service /etc/default/motd-news /etc/update-motd.d/50-motd-news;
  base-files: /etc/lsb-release /etc/update-motd.d/00-header /etc/update-motd.d/10-help-text;
  mtr-tiny: mtr; multipath-tools: multipath multipathd.service multipathd.socket;
  needrestart: needrestart /etc/needrestart; netcat-openbsd: nc netcat;
  networkd-dispatcher: networkd-dispatcher.service /etc/networkd-dispatcher;
  nftables: nft nftables.service; open-iscsi: iscsiadm iscsid.service iscsid.socket open-iscsi.service /etc/iscsi;
  openssh-server: sshd ssh.service ssh.socket /etc/ssh/sshd_config /etc/ssh/sshd_config.d
    /etc/ssh/sshd_config.d/60-cloudimg-settings.conf;
  pciutils: lspci; pollinate: pollinate pollinate.service; procps: /etc/sysctl.conf; psmisc: killall fuser pstree;
  rsyslog: rsyslogd rsyslog.service /etc/rsyslog.conf /etc/rsyslog.d /var/log/syslog /var/log/auth.log;
  snapd: snap snapd.service snapd.socket snapd.seeded.service /snap /var/lib/snapd;
  software-properties-common: add-apt-repository apt-add-repository;
  ssh-import-id: ssh-import-id ssh-import-id-gh ssh-import-id-lp;
  sysstat: sar iostat mpstat sysstat.service /etc/default/sysstat;
  systemd: /etc/systemd/logind.conf /etc/systemd/journald.conf;
  systemd-timesyncd: systemd-timesyncd.service /etc/systemd/timesyncd.conf; tzdata: /etc/timezone;
  ubuntu-drivers-common: ubuntu-drivers; ubuntu-release-upgrader-core: do-release-upgrade /etc/update-manager;
  ubuntu-pro-client: pro ua ubuntu-advantage ubuntu-advantage.service ua-timer.timer;
  apt: apt-key /etc/apt/sources.list /etc/apt/sources.list.d/ubuntu.sources;
  ufw: ufw ufw.service /etc/ufw /etc/default/ufw; uuid-runtime: uuidgen;
  unattended-upgrades: unattended-upgrade unattended-upgrades unattended-upgrades.service
    /etc/apt/apt.conf.d/20auto-upgrades /etc/apt/apt.conf.d/50unattended-upgrades;
  xfsprogs: mkfs.xfs xfs_growfs xfs_info; xz-utils: xz unxz`);

/** In the archive of each release, though perhaps not in Debian's. */
const ARCHIVE = String.raw`
  [^=]+=.*(ubuntu|build\d).* python3-software-properties update-(manager-core|notifier-common) landscape-client
  ubuntu-[a-z-]+ language-pack-[a-z]{2,3}(-[a-z]+)* update-(manager|notifier|motd) software-properties-(gtk|qt)
  linux-((image|headers|tools|modules-extra)-)?(generic|virtual|aws|azure|gcp) linux-(firmware|tools-common)
  linux-(image|headers|tools|modules|modules-extra)-\d+\.\d+\.\d+.* (intel|amd64)-microcode nvidia-(driver|utils)-\d{3}(-server)?
  mysql-(server|client)(-8\.0)? libmysqlclient(21|-dev) openjdk-(8|11|17)-(jdk|jre)(-headless)? dotnet-(sdk|runtime)-8\.0
  aspnetcore-runtime-8\.0 docker-compose-v2 chromium-browser firefox walinuxagent ec2-instance-connect geoipupdate
  libjpeg(-turbo)?8(-dev)? libpcre3(-dev)? ntp ntpdate`;

const ARCHIVE_OF: Record<string, string> = {
  '24.04': String.raw`(lib)?python3\.12(-(venv|dev|full|minimal))? (libapache2-mod-)?php8\.3(-[a-z\d]+)? ruby3\.2(-dev)?
    postgresql(-client|-server-dev)?-16(-[a-z\d-]+)? golang-1\.22(-go)? libicu74`,
  '22.04': String.raw`(lib)?python3\.10(-(venv|dev|full|minimal))? (libapache2-mod-)?php8\.1(-[a-z\d]+)? awscli netcat
    postgresql(-client|-server-dev)?-14(-[a-z\d-]+)? python3-distutils`,
};

/** Those of their makers' own repositories, and Red Hat's names. */
const NOT_IN_ARCHIVE = String.raw`
  docker-(ce(-.+)?|(buildx|compose)-plugin) containerd\.io kube(adm|let) terraform mongodb-org(-.+)? gitlab-[ce]e jenkins
  elasticsearch grafana tailscale cloudflared google-chrome-stable httpd epel-release .+-devel`;

const MODULES = ['byobu', 'fan', 'keyboard', 'landscape', 'lxd', 'snap', 'ubuntu_drivers', 'ubuntu_pro', 'wireguard'];

export function ubuntuContents(release = ''): Contents {
  const installed = new Map(INSTALLED);
  // Until 22.10 ssh.service was enabled, and so had its alias.
  if (release < '22.10') installed.set('openssh-server', [...(INSTALLED.get('openssh-server') ?? []), 'sshd.service']);
  return {
    installed,
    archive: anyOf(`${ARCHIVE} ${ARCHIVE_OF[release] ?? ''}`),
    notInArchive: anyOf(NOT_IN_ARCHIVE),
    modules: MODULES,
    mark: '/etc/cloud/build.info',
  };
}
