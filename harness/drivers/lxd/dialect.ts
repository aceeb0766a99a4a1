/** All that differs between LXD and Incus. */
export interface Dialect {
  program: string;
  title: string;
  /** The variables that choose a daemon and a client configuration. */
  variables: readonly string[];
  ubuntuImage(release: string): string;
  fixes: Record<'not-installed' | 'daemon-down' | 'no-permission' | 'not-initialised', string>;
}

export const DIALECTS: Record<'lxd' | 'incus', Dialect> = {
  lxd: {
    program: 'lxc',
    title: 'LXD',
    variables: ['LXD_DIR', 'LXD_SOCKET', 'LXD_CONF'],
    ubuntuImage: (release) => `ubuntu:${release}`,
    fixes: {
      'not-installed': 'sudo snap install lxd && sudo lxd init --auto',
      'daemon-down': 'sudo snap start lxd  # or: sudo systemctl start lxd',
      'no-permission': 'sudo usermod -aG lxd "$USER" && newgrp lxd',
      'not-initialised': 'sudo lxd init --auto',
    },
  },
  incus: {
    program: 'incus',
    title: 'Incus',
    variables: ['INCUS_DIR', 'INCUS_SOCKET', 'INCUS_CONF'],
    // Only the /cloud variant has cloud-init.
    ubuntuImage: (release) => `images:ubuntu/${release}/cloud`,
    fixes: {
      'not-installed': 'sudo apt-get install incus && sudo incus admin init --auto',
      'daemon-down': 'sudo systemctl start incus',
      'no-permission': 'sudo usermod -aG incus-admin "$USER" && newgrp incus-admin',
      'not-initialised': 'sudo incus admin init --auto',
    },
  },
};

/** What the two programs say, across their versions. */
export const MESSAGES = {
  missing: /Instance not found|Failed (checking|to fetch) instance.*not found/i,
  notRunning: /Instance is not running/i,
  alreadyRunning: /already running/i,
  alreadyStopped: /already stopped/i,
  noSuchFile: /not found|does not exist|no such file/i,
  noPermission: /permission denied|needed permissions|not authorized/i,
  daemonDown: /Please check LXD is running|unix socket.*not accessible|doesn't appear to be started|dial unix/i,
  cutOff: /websocket|EOF|connection reset|broken pipe|timeout|timed out/i,
  // `mkdir` is two pushes making the same folder.
  transient:
    /mkdir .*file exists|is busy running|database is locked|connection reset|unexpected EOF|: EOF|i\/o timeout|handshake timeout|resource busy|dataset is busy|no available (d|cow)(qlite|sql) leader|Service Unavailable/i,
};
