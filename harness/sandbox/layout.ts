import { join } from 'node:path';
import type { SandboxBackend } from './record.js';

// The network namespace is private, so these cannot clash with the host or with another sandbox.
export const BRIDGE_ADDRESS = '10.213.0.1';
export const PROXY_PORT = 3142;
export const PROXY_URL = `http://${BRIDGE_ADDRESS}:${PROXY_PORT}`;

/** sudo and cron hand on a PATH without sbin, or with a snap's `lxc` in it. */
export const SYSTEM_PATH = '/usr/sbin:/usr/bin:/sbin:/bin';

export interface Backend {
  title: string;
  client: string;
  /** Where the daemon may be: the distribution's package, then upstream's. */
  daemons: string[];
  variablePrefix: string;
}

export const BACKENDS: Record<SandboxBackend, Backend> = {
  lxd: { title: 'LXD', client: 'lxc', daemons: ['/usr/bin/lxd'], variablePrefix: 'LXD' },
  incus: {
    title: 'Incus',
    client: 'incus',
    daemons: ['/usr/libexec/incus/incusd', '/opt/incus/bin/incusd'],
    variablePrefix: 'INCUS',
  },
};

export function daemonDir(dir: string): string {
  return join(dir, 'daemon');
}

export function socketFile(dir: string): string {
  return join(daemonDir(dir), 'unix.socket');
}

/** Exists while the daemon's socket may answer although the daemon is not ready. */
export function startingFile(dir: string): string {
  return join(dir, 'starting');
}

export function clientDir(dir: string): string {
  return join(dir, 'client');
}

export function schemaFile(dir: string, alias: string): string {
  return join(dir, 'schemas', `${alias}.json`);
}

export function logFile(dir: string, name: string): string {
  return join(dir, 'logs', `${name}.log`);
}

/** The socket is named as well, because a variable that the user has set for it would beat the folder. */
export function clientEnv(dir: string, backend: SandboxBackend): Record<string, string> {
  const prefix = BACKENDS[backend].variablePrefix;
  return {
    [`${prefix}_DIR`]: daemonDir(dir),
    [`${prefix}_SOCKET`]: socketFile(dir),
    [`${prefix}_CONF`]: clientDir(dir),
  };
}
