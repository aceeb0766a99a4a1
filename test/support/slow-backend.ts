import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { openDriver } from '../../harness/drivers/registry.js';
import { folderWith } from './files.js';
import type { Target } from './multipass/targets.js';

const LXD_DAEMON = [
  'Error: LXD is shutting down',
  'Error: LXD daemon setup in progress',
  'Error: LXD unix socket "/var/snap/lxd/common/lxd/unix.socket" not found: Please check LXD is running',
  'Error: Failed to begin transaction: database is locked',
];
const LXD_GUEST = [
  "Error: LXD VM agent isn't currently running",
  'Error: Failed to connect to lxd-agent',
  'Error: dial unix /var/snap/lxd/common/lxd/logs/a/qemu.monitor: connect: no such file or directory',
];
const MULTIPASS_DAEMON = ['failed: cannot connect to the multipass socket', 'failed: Socket closed'];

/** What each client says of a trouble that passes, by its command. */
const PASSING_ERRORS = {
  lxc: {
    exec: ['Error: Only running operations can be connected', ...LXD_GUEST, ...LXD_DAEMON],
    file: [...LXD_GUEST, 'Error: unexpected EOF', ...LXD_DAEMON],
    init: LXD_DAEMON,
    start: LXD_DAEMON,
    stop: ['Error: Instance is busy running a start operation'],
    query: LXD_DAEMON,
    delete: LXD_DAEMON,
  },
  multipass: {
    exec: [
      "exec failed: ssh connection failed: 'Timeout connecting'",
      "exec failed: ssh connection failed: 'Connection refused'",
      "exec failed: ssh failed to authenticate: 'Access denied for 'publickey'.'",
      'exec failed: Cannot retrieve credentials in unknown state',
      ...MULTIPASS_DAEMON,
    ],
    transfer: ["transfer failed: ssh connection failed: 'Timeout connecting'"],
    launch: ['launch failed: Remote "" is unknown or unreachable.', 'launch failed: Failed to get shared "write" lock'],
    // Only one test stops and starts a guest.
    start: MULTIPASS_DAEMON.slice(0, 1),
    stop: MULTIPASS_DAEMON.slice(1),
    delete: MULTIPASS_DAEMON,
  },
};

// Every other call of a command on a guest fails, with the next of that command's errors.
const SHIM = String.raw`#!/bin/sh
here=$(dirname "$0")
guest=$(printf '%s\n' "$*" | grep -oE '(bootcheck|conformance)-[a-z0-9-]+' | head -n 1)
if [ -n "$guest" ] && [ -e "$here/$1.errors" ] && ! rmdir "$here/$1.$guest" 2>/dev/null; then
  mkdir -p "$here/$1.$guest"
  error=$(flock "$here" sh -c 'head -n 1 "$0" | tee "$0.first"; sed -i 1d "$0"; cat "$0.first" >>"$0"' "$here/$1.errors")
  echo "$1: $error" >>"$here/given"
  echo "$error" >&2
  exit 1
fi
case "$1 $2" in exec*) sleep 7 ;; 'file pull' | transfer*) sleep 4 ;; esac
PATH=$(echo "$PATH" | cut -d: -f2-) exec "$(basename "$0")" "$@"
`;

/** The same backend behind a client that is as slow as an emulated VM's, and that gives each passing error. */
export function slowed(target: Target) {
  const { backend } = target.driver;
  const program = backend.driver === 'multipass' ? 'multipass' : 'lxc';
  const errors = Object.entries(PASSING_ERRORS[program]);
  const lists = errors.map(([command, lines]) => [`${command}.errors`, `${lines.join('\n')}\n`]);
  const folder = folderWith({ [program]: SHIM, given: '', ...Object.fromEntries(lists) });
  chmodSync(join(folder, program), 0o755);
  const PATH = folder + delimiter + (backend.env.PATH ?? process.env.PATH);
  return {
    ...target,
    driver: openDriver({ ...backend, env: { ...backend.env, PATH } }, { hasAnswered: true }),
    env: { ...target.env, PATH },
    errorsNotGiven() {
      const given = readFileSync(join(folder, 'given'), 'utf8').split('\n');
      const all = errors.flatMap(([command, lines]) => lines.map((line) => `${command}: ${line}`));
      return all.filter((line) => !given.includes(line));
    },
  };
}
