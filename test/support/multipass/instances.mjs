// The stand-in's state, and its ways into the sandbox. Each instance is a record here and a container there.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const home = dirname(process.env.MULTIPASS_SERVER_ADDRESS.replace(/^unix:/, ''));
export const settings = JSON.parse(readFileSync(join(home, 'settings.json'), 'utf8'));

const recordFile = (name) => join(home, 'instances', `${name}.json`);

export function readInstance(name) {
  try {
    return JSON.parse(readFileSync(recordFile(name), 'utf8'));
  } catch {
    return undefined;
  }
}

export function saveInstance(instance) {
  const draft = join(home, `draft-${process.pid}`);
  writeFileSync(draft, JSON.stringify(instance));
  renameSync(draft, recordFile(instance.name));
  return instance;
}

export function forgetInstance(name) {
  rmSync(recordFile(name), { force: true });
}

/** One that is still being prepared holds its name, but no command can see it. */
export function visibleInstance(name) {
  const instance = readInstance(name);
  if (!instance || instance.state === 'Preparing' || instance.state === 'Failed') return undefined;
  // The monitor looks only ten times a second, and QEMU tells the real daemon at once.
  return instance.state === 'Running' && !existsSync(`/proc/${instance.pid}`)
    ? { ...instance, state: 'Restarting' }
    : instance;
}

export function visibleInstances() {
  return readdirSync(join(home, 'instances')).flatMap((file) => visibleInstance(file.replace(/\.json$/, '')) ?? []);
}

export function lxc(args, input = '') {
  const env = { ...process.env, ...settings.sandbox.env };
  return execFileSync('lxc', args, { env, input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 26 });
}

/** The command that logs in as Multipass does: as ubuntu, on port 22, with the daemon's key alone. */
export function sshCommand(address, command) {
  const options = {
    BatchMode: 'yes',
    ConnectTimeout: 5,
    IdentitiesOnly: 'yes',
    StrictHostKeyChecking: 'no',
    UserKnownHostsFile: '/dev/null',
    KexAlgorithms: 'curve25519-sha256',
    LogLevel: 'ERROR',
  };
  const flags = Object.entries(options).map(([name, value]) => `-o${name}=${value}`);
  const ssh = ['ssh', '-F', '/dev/null', '-T', '-i', join(home, 'key'), ...flags, `ubuntu@${address}`, command];
  return [...(process.getuid() === 0 ? [] : ['sudo', '-n']), ...settings.sandbox.enter, ...ssh];
}

/** Hands an instance to a process of its own, which outlives the client as the daemon's work does. */
export function startMonitor(instance) {
  const saved = saveInstance({ ...instance, run: `${process.pid}-${Date.now()}`, error: undefined, ready: false });
  const monitor = fileURLToPath(new URL('monitor.mjs', import.meta.url));
  spawn(process.execPath, [monitor, saved.name, saved.run], { detached: true, stdio: 'ignore' }).unref();
}
