/** What a complaint of `multipass` says of the daemon or the guest. The first match counts. From the source of 1.16.3. */
const MEANINGS = [
  // The client has the same words for a daemon that is refreshing, one that was lost, and one that was never there.
  [/cannot connect to the multipass socket|Socket closed/, 'daemon-down'],
  // The daemon will not serve this client.
  [/multipass socket access denied|not authenticated with|Caught an unhandled exception/, 'denied'],
  // A daemon that has just started has no index of images yet.
  [/is unknown or unreachable|failed to download|shared "write" lock/, 'busy'],
  // An earlier launch of that name is still at work.
  [/is being prepared/, 'preparing'],
  // The daemon cannot read an image's file.
  [/Custom image `.*` does not exist|Failed to copy \/|failed to open .* for reading/, 'unreadable'],
  [/instance ["'][^ ]+["'] (does not exist|is deleted)/i, 'gone'],
  // The guest turned itself off before Multipass had logged in.
  [/shutdown called while starting|Instance (shutdown|stopped) during start/, 'went-off'],
  [/is not running/, 'stopped'],
  // No connection: the guest is starting or going down.
  [/ssh connection failed|failed to determine IP|credentials in unknown state/, 'unheard'],
  // The guest turned the login, or sudo, down.
  [/failed to authenticate|sudo|[Pp]assword|account is currently not available/, 'refused'],
] as const;

export type Meaning = (typeof MEANINGS)[number][1];

export function meaningOf(complaint: string): Meaning | undefined {
  return MEANINGS.find(([pattern]) => pattern.test(complaint))?.[1];
}
