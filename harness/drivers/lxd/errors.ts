// They follow the source of LXD 6.9, and what 5.0.2 was seen to say.
/** What the words of `lxc` or `incus`, in all versions, say of the daemon or the guest. The first match counts. */
const MEANINGS = [
  [/Instance not found|Failed (checking|to fetch) instance.*not found/i, 'gone'],
  [/Instance is not running/i, 'stopped'],
  // The guest is still listed as running, since its own sockets vanish first. No program was started.
  [/qemu\.monitor|forkfile\.sock|Monitor (is disconnected|has exited)/, 'going-down'],
  // The guest runs, and its agent is not up or is too slow. No program was started.
  [/VM agent is(n't| not) currently running|Failed (to connect|connecting) to (lxd-agent|the agent)/, 'starting'],
  // The agent gives a connection five seconds, and starts no program without one.
  [/Only running operations can be connected|Timed out waiting for websockets to connect/, 'starting'],
  [/dial vsock|QMP connection timed out|Instance is frozen/, 'starting'],
  // The daemon is on its way down or up, as in a refresh of its snap.
  [/(LXD|Incus|daemon) is shutting down|daemon setup in progress|Daemon is starting up/i, 'refreshing'],
  [/Please check LXD is running|unix socket.*not accessible|doesn't appear to be started/i, 'daemon-down'],
  [/dial unix|(Unable to|Cannot) connect to.*connection refused/i, 'daemon-down'],
  // The daemon cannot do it just now. `mkdir` is two pushes making the same folder.
  [/mkdir .*file exists|is busy running|database is locked|resource busy|dataset is busy/i, 'busy'],
  // A loaded host can fail a container's shutdown long before its time is up.
  [/shutting down the container failed/, 'busy'],
  [/no available (d|cow)(qlite|sql) leader|Service Unavailable|Missing event connection/i, 'busy'],
  // The connection broke, and the work may have begun.
  [/websocket: |\bEOF\b|connection (reset|lost)|broken pipe|(i\/o|handshake) timeout/, 'cut-off'],
] as const;

export type Meaning = (typeof MEANINGS)[number][1];

export function meaningOf(words: string): Meaning | undefined {
  return MEANINGS.find(([pattern]) => pattern.test(words))?.[1];
}

/** Words that one command takes for an answer. */
export const ANSWERS = {
  alreadyRunning: /already running/i,
  alreadyStopped: /already stopped/i,
  alreadyExists: /already exists/i,
  noSuchDevice: /device.* does(n't| not) exist/i,
  noDiscMaker: /mkisofs/,
  noSuchFile: /not found|does not exist|no such file/i,
  noPermission: /permission denied|needed permissions|not authorized/i,
};
