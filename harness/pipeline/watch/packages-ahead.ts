import { itemsAt, stringAt } from '../../userdata/config-node.js';
import type { UserData } from '../../userdata/model.js';
import { BOOTHOOK } from '../../userdata/part-types.js';

const PLAIN_NAME = /^[a-z\d][a-z\d+.-]*[a-z\d]$/;
/** The keys through which a config can change what apt installs, or how. */
const STEERING_KEY = /^(apt(?!_(update|upgrade)$).*|bootcmd|ubuntu_(pro|advantage)|cloud_\w+_modules)$/;
const STEERING_FILE = /^\/(etc\/(apt|dpkg)\/|usr\/sbin\/policy-rc\.d$)/;

/** The config's `packages`, if apt would install the same ones without the rest of the config. Otherwise none. */
export function packagesAhead({ config, files, parts, otherBranches, incomplete }: UserData): string[] {
  const names = itemsAt(config.root, 'packages').map((node) => stringAt(node) ?? '');
  const isKnown = !incomplete && otherBranches.length === 0 && !config.hasJinja(['packages']);
  const isSteered =
    [...config.root.entries.keys()].some((key) => STEERING_KEY.test(key)) ||
    files.some(({ path, defer }) => !defer && (path === undefined || STEERING_FILE.test(path))) ||
    parts.some(({ type }) => type === BOOTHOOK);
  return isKnown && !isSteered && names.every((name) => PLAIN_NAME.test(name)) ? names : [];
}
