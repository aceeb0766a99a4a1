import type { Distro, PackageManager } from './distro.js';
import { compareDebVersions } from './versions.js';

const PROGRAMS = 'apt|apt-get|aptitude|dpkg';
const FORMAT = '${Package}\t${Architecture}\t${db:Status-Status}\t${Version}\t${Provides}\n';

export const APT: PackageManager = {
  configKey: 'apt',
  words: {
    programs: PROGRAMS,
    removing: '(auto)?(remove|purge)|-[rP]|--remove|--purge',
  },
  questions: [
    { programs: 'dpkg-query', answers: [1] },
    { programs: PROGRAMS, with: ['-[lsLS]|--(list|status|compare-versions)'], answers: [1] },
  ],
  prompt: {
    programs: /^(apt|apt-get|aptitude)$/,
    verbs: /^(install|reinstall|remove|purge|autoremove|build-dep|(dist-|full-)?upgrade)$/,
    yes: /^(-[a-z]{0,20}(y|qq|s)[a-z]*|--yes|--assume-yes|--simulate|--dry-run|--print-uris|-q=?2|--quiet=2)$/i,
    yesInSettings: /APT::Get::Assume-Yes|Assume-Yes\s+"?true/i,
  },
  list: ['dpkg-query', '--show', `--showformat=${FORMAT}`],
  installedStatus: /^(installed|triggers-)/,
  compareVersions: compareDebVersions,
  mirror: {
    indexes: ['apt-get', 'update', '--print-uris', '-o', 'Debug::NoLocking=true'],
    indexPattern: "^'(\\S+/InRelease)'",
    // apt's own helper goes by apt's proxy and credentials.
    download: ['/usr/lib/apt/apt-helper', '-o', 'Acquire::Retries=0', '-o', 'APT::Sandbox::User=root', 'download-file'],
    names: ['apt-cache', 'pkgnames'],
  },
  settings: [
    {
      name: 'apt',
      files: /^\/etc\/apt\/(sources\.list|apt\.conf|preferences)/,
      dropIns: { folder: /^\/etc\/apt\/sources\.list\.d$/, endings: ['.list', '.sources'] },
      command:
        'apt-cache -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o Dir::State::Lists=/nonexistent policy apt',
    },
  ],
  proxyFile: (url) => ({
    path: '/etc/apt/apt.conf.d/zz-bootcheck-proxy',
    content: ['http', 'https'].map((scheme) => `Acquire::${scheme}::Proxy "${url}";\n`).join(''),
  }),
  output: {
    unknown:
      /Unable to locate package (\S+)|Package '(\S+)' has no installation candidate|Version '\S+' for '(\S+)' was not found/,
    broken: /^Errors were encountered while processing:\n((?: .*\n)+)/,
    trouble: /^(E|W|Err|dpkg):|^ +(Could not|Temporary failure|Unable to|Connection|\d{3} )|Depends: /,
    offline: /Failed to fetch|Unable to locate package|no installation candidate|apt\/methods\/http/,
  },
  causes: [
    [
      /end of file on stdin at conffile prompt|Configuration file '.*'\n.*(==>|File on system)/,
      {
        why: 'dpkg asked which version of a configuration file to keep, and no one could answer',
        fix: 'add `-o Dpkg::Options::=--force-confold`, install it with `packages:`, or write the file with `defer: true`',
      },
    ],
    [
      /(Do you want to continue|Continue)\? \[Y\/n\]\s*Abort|^Abort\.$/m,
      { why: 'apt asked for confirmation, and a boot has no input to answer with', fix: 'add `-y`' },
    ],
    [
      /Could not get lock |Unable to acquire the dpkg frontend lock|dpkg.* (lock was|is) locked by another process|Unable to acquire APT lock/,
      {
        why: 'another process held the dpkg or apt lock',
        fix: 'wait for it with `apt-get -o DPkg::Lock::Timeout=300`, or install with `packages:`',
      },
    ],
    [
      /NO_PUBKEY|The repository .* is not signed/,
      {
        why: "a source's signing key is missing, or is not the one that signed it",
        fix: 'give the source its `key` or `keyid`, or put the key at its `signed-by` path before the update',
      },
    ],
    [
      /Unable to locate package|has no installation candidate/,
      {
        why: 'apt knows no such package',
        fix: 'check the name, and that `apt-get update` or `package_update: true` comes first',
      },
    ],
  ],
};

/** The first release of each with apt 3. */
const APT_3_SINCE: Record<string, number> = { ubuntu: 25.04, debian: 13 };

/** apt 2 takes a key as text only from a file that ends in .asc. */
export function hasApt2({ id, release }: Pick<Distro, 'id' | 'release'>): boolean {
  return Number(release) < (APT_3_SINCE[id] ?? 0);
}
