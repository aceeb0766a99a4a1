import { existsSync, readFileSync } from 'node:fs';
import { MachineError, UsageError } from '../source/errors.js';

export type Distribution = 'debian' | 'ubuntu';

export interface Release {
  /** Also the alias of its image. */
  name: string;
  distribution: Distribution;
  codename: string;
}

export const RELEASES: readonly Release[] = [
  { name: 'debian-13', distribution: 'debian', codename: 'trixie' },
  { name: 'debian-12', distribution: 'debian', codename: 'bookworm' },
  { name: 'ubuntu-24.04', distribution: 'ubuntu', codename: 'noble' },
  { name: 'ubuntu-22.04', distribution: 'ubuntu', codename: 'jammy' },
];

export const TITLES: Record<Distribution, string> = { debian: 'Debian', ubuntu: 'Ubuntu' };

/** Takes `debian-12`, `debian:12`, `12` or `bookworm`. */
export function findRelease(wanted: string): Release {
  const word = wanted.toLowerCase().replace(/[:/ ]/, '-');
  const release = RELEASES.find(({ name, codename }) => [name, codename, name.split('-')[1]].includes(word));
  if (release) return release;
  throw new UsageError(`the sandbox cannot build the release ${JSON.stringify(wanted)}`, {
    fix: `name one of ${RELEASES.map(({ name }) => name).join(', ')}, or import an image with --image`,
  });
}

export function defaultRelease(): Release {
  return findRelease(hostRelease().distribution === 'ubuntu' ? 'ubuntu-24.04' : 'debian-13');
}

export function canHostSandbox(): boolean {
  return readHostRelease() !== undefined;
}

function readHostRelease(): Release | undefined {
  const file = '/etc/os-release';
  return existsSync(file) ? parseOsRelease(readFileSync(file, 'utf8')) : undefined;
}

export function hostRelease(): Release {
  const release = readHostRelease();
  if (release) return release;
  throw new MachineError('the sandbox needs a Debian or Ubuntu host', { fix: 'install Multipass, LXD or Incus' });
}

/** A derivative counts as the distribution that it is built on. */
export function parseOsRelease(text: string): Release | undefined {
  const field = (name: string): string => text.match(new RegExp(`^${name}=["']?([\\w. -]*)`, 'm'))?.[1] ?? '';
  const family = `${field('ID')} ${field('ID_LIKE')}`.split(' ');
  const distribution = (['ubuntu', 'debian'] as const).find((name) => family.includes(name));
  const codename = field('UBUNTU_CODENAME') || field('VERSION_CODENAME');
  return distribution && { name: `${distribution}-${field('VERSION_ID') || codename}`, distribution, codename };
}

/** Such as "Debian 13". */
export function titleOf({ name, distribution }: Release): string {
  return name.replace(`${distribution}-`, `${TITLES[distribution]} `);
}

export function keyringOf(distribution: Distribution): string {
  return `/usr/share/keyrings/${distribution}-archive-keyring.gpg`;
}
