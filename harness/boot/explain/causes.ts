import { clip } from '../../source/excerpts.js';

/** Why a program failed, where its output is known. */
export interface Cause {
  why: string;
  fix: string;
}

const CAUSES: [RegExp, Cause][] = [
  [
    /\$HOME (is )?not (set|defined)|HOME: (unbound variable|parameter not set)|HOME.{0,40}(must be|is not|not) (set|defined)|(neither|nor) \$HOME|(determine|find|locate) (the |your |user'?s? )*home dir/i,
    { why: 'cloud-init runs commands with no HOME variable', fix: 'put `export HOME=/root` before it' },
  ],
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
    /Could not get lock |Unable to acquire the dpkg frontend lock|dpkg.* lock was locked by another process|Unable to acquire APT lock/,
    {
      why: 'another process held the dpkg or apt lock',
      fix: 'wait for it with `apt-get -o DPkg::Lock::Timeout=300`, or install with `packages:`',
    },
  ],
  [
    /Unable to locate package|has no installation candidate/,
    {
      why: 'apt knows no such package',
      fix: 'check the name, and that `apt-get update` or `package_update: true` comes first',
    },
  ],
  [
    /\/dev\/tty'?: No such device|a terminal is required|not a tty|must be run from a terminal|Inappropriate ioctl/i,
    { why: 'it wants a terminal, and a boot has none', fix: "use the program's batch or non-interactive option" },
  ],
  [
    /: \d+: (source|\[\[|pushd|popd|declare|shopt|let|function): not found|: \d+: (set: Illegal option -o pipefail|Bad substitution)|Syntax error: ("\(" unexpected|redirection unexpected)/,
    {
      why: 'this is bash syntax, and the script runs under /bin/sh',
      fix: "write it for POSIX sh, or run it with `bash -c '...'`",
    },
  ],
  [
    /externally-managed-environment/,
    {
      why: "pip may not change the system's Python",
      fix: 'install into a virtual environment, or use the apt package',
    },
  ],
  [
    /\^M: bad interpreter|\$'.*\\r'|\r': No such file/,
    { why: 'the script has Windows line endings', fix: 'save it with LF line endings' },
  ],
  [
    /No space left on device|Disk quota exceeded/,
    { why: 'the disk is full', fix: 'write less, or raise `guest.disk`' },
  ],
  [
    /: \S*\/\S+: Permission denied$/m,
    { why: 'permission was denied', fix: 'if it is a script from `write_files`, give it `permissions: "0755"`' },
  ],
];

export function causeIn(output: string): Cause | undefined {
  const text = clip(output);
  return CAUSES.find(([pattern]) => pattern.test(text))?.[1];
}
