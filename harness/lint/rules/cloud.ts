import { gzipSync } from 'node:zlib';
import { redirectsOf } from '../../shell/command.js';
import { type Finding, newFinding } from '../../source/finding.js';
import { SIZE_LIMITS } from '../../source/payload.js';
import { isGzip } from '../../userdata/encodings.js';
import { MAX_BYTES } from '../../userdata/limits.js';
import { errorIf, type LintContext } from '../rule.js';

/** Terraform compresses with Go's library, and we with zlib. On 60 samples of user-data they differed by up to 0.5%. */
const GZIP_DOUBT = 0.01;

export function* sizeLimit({ userData, cloud }: LintContext): Iterable<Finding> {
  const { bytes, origin, limit: own, madeUpBytes = 0 } = userData.payload;
  const limit = own?.cloud === cloud.name ? own : SIZE_LIMITS[cloud.name];
  const doubt = isGzip(bytes) ? GZIP_DOUBT * bytes.length : 0;
  if (!limit || bytes.length + doubt <= limit.bytes) return;
  const packed = isGzip(bytes) || bytes.length > MAX_BYTES ? undefined : gzipSync(bytes).length;
  const shorten = 'Fetch the large files during the boot instead of embedding them.';
  const fitsElsewhere = limit.roomier && bytes.length <= (SIZE_LIMITS[cloud.name]?.bytes ?? 0);
  const fix = fitsElsewhere
    ? `Write \`${limit.roomier}\` instead, whose limit counts the decoded bytes.`
    : packed === undefined
      ? shorten
      : packed * (1 + GZIP_DOUBT) <= limit.bytes
        ? `With gzip it is about ${packed} bytes, which fits: use \`base64gzip()\`, or \`gzip = true\` in a \`cloudinit_config\`.`
        : `Even with gzip it is about ${packed} bytes. ${shorten}`;
  const message = `The user-data is ${doubt ? 'about ' : ''}${bytes.length} bytes, and ${limit.label} takes at most ${limit.bytes}.`;
  yield newFinding('size-limit', own ? origin : { file: origin.file }, message, {
    fix,
    severity: errorIf(bytes.length - madeUpBytes - doubt > limit.bytes),
  });
}

export function resourceFaults({ userData }: LintContext): Iterable<Finding> {
  return userData.payload.resource?.faults ?? [];
}

export function* azureNetwork({ userData, cloud, commands }: LintContext): Iterable<Finding> {
  if (cloud.name !== 'azure') return;
  const isNetworkFile = (path = ''): boolean =>
    /^\/etc\/(netplan\/.*\.yaml|network\/interfaces(\.d\/.*)?|systemd\/network\/.*\.network)$/.test(path);
  const files = userData.files.filter(
    ({ path, content }) =>
      isNetworkFile(path) || (path?.startsWith('/etc/cloud/cloud.cfg.d/') && /^network:/m.test(content?.text ?? '')),
  );
  const writers = commands.filter(
    (command) =>
      (command.program === 'tee' && command.args.some(isNetworkFile)) ||
      redirectsOf(command).some(({ operator, target }) => operator !== '<' && isNetworkFile(target)),
  );
  for (const { location } of [...files.map(({ node }) => node.entries.get('path')?.key ?? node), ...writers]) {
    const message =
      "On Azure cloud-init writes the network configuration from the instance's metadata on every boot. One of your own can cut the machine off.";
    const fix = 'Set addresses and DNS servers on the network interface in Azure, and leave the guest on DHCP.';
    yield newFinding('azure-network-config', location, message, { fix });
  }
}
