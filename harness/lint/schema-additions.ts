// What cloud-init's schema came to accept between 22.4 and 26.1. The schema at hand may be that of an older guest
// than the one that the config is meant for.
import { formatPath } from '../userdata/config-node.js';
import { typeOf, type Violation } from './schema-check.js';

const NEW_KEYS = [
  /^(launch-index|merge_how|merge_type|create_hostname_file|ubuntu_pro|output|version|system_info|rpi)$/,
  /^ansible\.pull\.(verify_commit|inventory|playbook_names)$/,
  /^chef\.config_path$/,
  /^grub_dpkg\.grub-efi\/install_devices$/,
  /^ntp\.(peers|allow)$/,
  /^rh_subscription\.(activation_key|auto_attach|service_level|add_pool|(en|dis)able_repo)$/,
  /^rh_subscription\.(release_version|rhsm_baseurl|server_hostname)$/,
  /^rsyslog\.(install_rsyslog|check_exe|packages)$/,
  /^(user|users\[\])\.doas$/,
  /^write_files\[\]\.source$/,
];
const NEW_TYPES: [path: RegExp, type: string][] = [
  [/^ansible\.pull$/, 'array'],
  [/^disk_setup\..+\.layout\[\]\[\]$/, 'string'],
  [/^locale$/, 'boolean'],
  [/^rh_subscription\.org$/, 'string'],
  [/^(user|users\[\])\.sudo$/, 'array'],
];
const NEW_MODULE = /^(ubuntu_pro|raspberry_pi)$/;

/** Whether a later schema has what this violation complains of. */
export function isLaterAddition(violation: Violation): boolean {
  const { node } = violation;
  const path = formatPath(violation.path).replace(/\[\d+\]/g, '[]');
  const keys = node.kind === 'map' ? [...node.entries.keys()] : [];
  switch (violation.kind) {
    case 'unknown-key':
      return NEW_KEYS.some((pattern) => pattern.test(path));
    case 'type':
      if (path === 'packages[]') return keys.length > 0 && keys.every((key) => key === 'apt' || key === 'snap');
      return NEW_TYPES.some(([pattern, type]) => pattern.test(path) && typeOf(node) === type);
    case 'enum':
      return /^cloud_\w+_modules\[\]$/.test(path) && node.kind === 'scalar' && NEW_MODULE.test(String(node.value));
    case 'missing-key':
      // A newer key may stand in for the one that was required.
      return (
        (violation.keys.join() === 'playbook_name' && keys.includes('playbook_names')) ||
        (violation.keys.join() === 'baseurl' && keys.some((key) => key === 'metalink' || key === 'mirrorlist'))
      );
    default:
      return false;
  }
}
