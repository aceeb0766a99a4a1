import { itemsAt, stringAt } from '../../userdata/config-node.js';
import type { WrittenFile } from '../../userdata/files.js';
import type { UserData } from '../../userdata/model.js';
import { BOOTHOOK } from '../../userdata/part-types.js';

const PLAIN_NAME = /^[a-z\d][a-z\d+.-]*[a-z\d]$/;
/** The keys through which a config can change what apt installs, or how. */
const STEERING_KEY = /^(apt(?!_(update|upgrade)$).*|bootcmd|ubuntu_(pro|advantage)|cloud_\w+_modules)$/;
/** The keys whose modules act by what is installed when they run, or by what installing did. */
const ORDERED_KEY =
  /^(mounts|(disk|fs)_setup|ntp|rsyslog|keyboard|snap|wireguard|ssh_import_id|package_reboot_if_required)$/;
/** apt's settings, and the folders in which a package overwrites what was there before it. */
const PACKAGES_FOLDER = /^\/(etc\/(apt|dpkg)|usr(?!\/local\/)|s?bin|lib)\//;

/** The config's `packages`, if installing them before the rest of the config should change nothing. Otherwise none. */
export function packagesAhead({ config, files, parts, otherBranches, incomplete }: UserData): string[] {
  const names = itemsAt(config.root, 'packages').map((node) => stringAt(node) ?? '');
  const isKnown = !incomplete && otherBranches.length === 0 && !config.hasJinja(['packages']);
  const isSteered =
    [...config.root.entries.keys()].some((key) => STEERING_KEY.test(key) || ORDERED_KEY.test(key)) ||
    files.some(dependsOnOrder) ||
    parts.some(({ type }) => type === BOOTHOOK);
  return isKnown && !isSteered && names.every((name) => PLAIN_NAME.test(name)) ? names : [];
}

/** A file is written before the packages, unless deferred: before its owner exists, and with nothing to append to. */
function dependsOnOrder({ path, defer, append, node }: WrittenFile): boolean {
  const isRoots = /^root([:.]root)?$/.test(stringAt(node, 'owner') ?? 'root');
  return !defer && (path === undefined || PACKAGES_FOLDER.test(path) || append || !isRoots);
}
