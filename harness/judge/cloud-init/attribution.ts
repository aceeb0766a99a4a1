import type { History } from '../history/history.js';
import { mayInclude } from '../history/included.js';
import { findKey, findWrittenFile, wholeWord } from '../mentions.js';
import { findInclude } from './parts.js';
import { type Problem, wordsOfProblem } from './problems.js';

/** The top-level keys that each module reads, where they are not just the module's own name. */
const KEYS: Record<string, string[]> = {
  apt_configure: ['apt', 'apt_sources', 'apt_mirror', 'apt_proxy', 'apt_preserve_sources_list', 'debconf_selections'],
  byobu: ['byobu_by_default'],
  ca_certs: ['ca_certs', 'ca-certs'],
  disk_setup: ['fs_setup', 'disk_setup', 'device_aliases'],
  grub_dpkg: ['grub_dpkg', 'grub-dpkg'],
  install_hotplug: ['updates'],
  keys_to_console: ['ssh', 'ssh_fp_console_blacklist', 'ssh_key_console_blacklist'],
  locale: ['locale', 'locale_configfile'],
  mounts: ['mounts', 'swap', 'mount_default_fields'],
  package_update_upgrade_install: ['packages', 'package_upgrade', 'package_update', 'apt_upgrade', 'apt_update'],
  power_state_change: ['power_state'],
  resizefs: ['resize_rootfs'],
  resolv_conf: ['resolv_conf', 'manage_resolv_conf'],
  seed_random: ['random_seed'],
  set_hostname: ['hostname', 'fqdn'],
  set_passwords: ['chpasswd', 'password', 'ssh_pwauth'],
  ssh: ['ssh_keys', 'ssh_authorized_keys', 'ssh_genkeytypes', 'ssh_deletekeys', 'disable_root', 'users', 'user'],
  ssh_authkey_fingerprints: ['authkey_hash', 'users', 'user'],
  ssh_import_id: ['ssh_import_id', 'users', 'user'],
  ubuntu_advantage: ['ubuntu_advantage', 'ubuntu_pro'],
  ubuntu_autoinstall: ['autoinstall'],
  ubuntu_drivers: ['drivers'],
  ubuntu_pro: ['ubuntu_pro', 'ubuntu_advantage', 'ubuntu-advantage'],
  update_etc_hosts: ['manage_etc_hosts'],
  update_hostname: ['hostname', 'fqdn'],
  users_groups: ['users', 'user', 'groups'],
  write_files_deferred: ['write_files'],
};

/** What cloud-init logs on a healthy machine. */
const PLATFORM_NOISE = [
  /^network-config\S* failed schema validation|^Invalid network-config/,
  /^Falling back to a hard restart of systemd-networkd/,
  /^Running \['netplan', 'apply'\] resulted in stderr output/,
  /^Stdout, stderr changing to /,
  /^Used fallback datasource/,
  /thinpool by default on Ubuntu/,
  /^Skipping modules '.*' because they are not verified on distro/,
];

export function keysOf(module: string): string[] {
  return KEYS[module] ?? [module];
}

/** Whether the user-data caused this problem, and not the image. */
export function isTheUsers(problem: Problem, all: readonly Problem[], history: History): boolean {
  const { userData } = history;
  const { text, module, step, level } = problem;
  if (PLATFORM_NOISE.some((pattern) => pattern.test(text))) return false;
  // An `#include` is fetched before the user-data is said to be read.
  if (problem.isEarly) return findInclude(userData, problem) !== undefined;
  if (all.some((other) => other.isEarly && other.text === text) || /\/consume-vendor-data/.test(step ?? ''))
    return false;
  const words = wordsOfProblem(problem);
  const namesAny = (paths: string[]): boolean => paths.some((path) => wholeWord(path).test(words));
  if (findWrittenFile(userData, words) || mayInclude(history, ({ files }) => namesAny(files))) return true;
  const hasAny = (wanted: string[]): boolean =>
    findKey(userData, wanted) !== undefined ||
    mayInclude(history, ({ keys }) => wanted.some((key) => keys.includes(key)));
  if (/^Could not find module named/.test(text))
    return hasAny(['cloud_init_modules', 'cloud_config_modules', 'cloud_final_modules']);
  if (level === 'DEPRECATED' && !module) return /^Deprecated cloud-config/.test(text);
  return module === undefined || hasAny(keysOf(module));
}
