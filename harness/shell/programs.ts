// What programs do. Lint, the judge, the checks and the clouds all ask here.
import { DISTROS, PACKAGE_MANAGERS } from '../distros/distros.js';

/** One way to use some programs. Each pattern must match a whole word. */
interface Use {
  programs: string;
  /** Its first operand. */
  verb?: string;
  /** Each of these is among its arguments. */
  with?: string[];
  without?: string;
  /** The exit statuses that mean "no" or "nothing to do". */
  answers?: number[];
  /** Those with which it failed because what it was to bring about was so already. */
  alreadySo?: number[];
}

export interface Wrapper {
  /** Its options that take a value. */
  valued?: string;
  /** Its own words besides options and `NAME=value`. */
  own?: string;
  /** How many operands come before the command. */
  operands?: number;
  /** With these options it runs no command. */
  unless?: string;
  /** With these it does not wait for the command. */
  detaches?: string;
}

/** Programs that only start the command in their arguments. */
export const WRAPPERS = new Map<string, Wrapper>([
  ['sudo', { valued: '-[a-zA-Z]*[ugCDp]|--user|--group', unless: '-n?[lve]|--list', detaches: '-b|--background' }],
  ['doas', { valued: '-u' }],
  ['runuser', { valued: '-[ugG]|--user|--group', unless: '-|-[a-z]*[cl]|--login|--command.*' }],
  ['env', { valued: '-[uC]' }],
  ['command', { unless: '-p?[vV]' }],
  ['exec', { valued: '-a' }],
  ['nohup', {}],
  ['setsid', { detaches: '-f|--fork' }],
  ['nice', { valued: '-n' }],
  ['ionice', { valued: '-[cn]' }],
  ['stdbuf', { valued: '-[ioe]' }],
  ['timeout', { valued: '-[ks]|--signal|--kill-after', operands: 1 }],
  ['flock', { valued: '-[wE]|--timeout|--wait', operands: 1 }],
  ['retry', { own: '\\d+s?' }],
  ['cloud-init-per', { operands: 2 }],
]);

/** A shell's exit status for a program that is not there. */
export const NOT_FOUND = 127;

const SHELLS = ['sh', 'bash', ...DISTROS.map(({ sh }) => sh)].join('|');
const PACKAGE_TOOLS = PACKAGE_MANAGERS.map(({ words }) => words);
const NOW = 'now|\\+?0';
const REBOOT_OPTION = '-[a-zA-Z]*r[a-zA-Z]*|--reboot';
const NO_SHUTDOWN = '-[ckw]|--help|--wtmp-only';
const LATER = '--when.*';
const START = 'start|restart|reload-or-restart';

const EFFECTS = {
  runsShell: [SHELLS],
  switchesUser: ['su|runuser'],
  /** It runs shell code from its arguments or input, in a dialect that is not known. */
  runsOtherShell: ['zsh|ssh|eval|chroot'],
  interprets: ['python[\\d.]*|node|ruby|perl|php|pwsh'],
  /** Its arguments are text to look for. */
  searches: ['[ef]?grep|awk|test|\\['],
  /** Its `--password` only asks for one, and the next word is something else. */
  promptsForPassword: ['psql|pg_\\w+|create(db|user)|mysql\\w*|mariadb[\\w-]*'],
  reboots: [
    { programs: 'reboot', without: NO_SHUTDOWN },
    { programs: 'shutdown', with: [NOW, REBOOT_OPTION], without: NO_SHUTDOWN },
    { programs: 'systemctl', verb: 'reboot|kexec', without: `${LATER}|--help` },
    { programs: 'init|telinit', verb: '6' },
  ],
  rebootsLater: [
    { programs: 'shutdown', with: [REBOOT_OPTION], without: `${NOW}|${NO_SHUTDOWN}` },
    { programs: 'systemctl', verb: 'reboot', with: [LATER] },
  ],
  powersOff: [
    { programs: 'poweroff|halt', without: NO_SHUTDOWN },
    { programs: 'shutdown', with: [NOW], without: `${REBOOT_OPTION}|${NO_SHUTDOWN}` },
    { programs: 'systemctl', verb: 'poweroff|halt', without: `${LATER}|--help` },
    { programs: 'init|telinit', verb: '0' },
  ],
  waitsForUnits: [
    { programs: 'systemctl', verb: START, without: '--no-block|--user' },
    { programs: 'systemctl', verb: 'enable', with: ['--now'], without: '--no-block|--user' },
    { programs: 'service', with: [START], without: '--no-block' },
  ],
  startsUnits: [
    { programs: 'systemctl', verb: START, without: '--user' },
    { programs: 'systemctl', verb: 'enable', with: ['--now'], without: '--user' },
    { programs: 'service', with: [START] },
  ],
  waitsForCloudInit: [{ programs: 'cloud-init', with: ['status', '--wait|-l?wl?'] }],
  neverEnds: [
    { programs: 'sleep', verb: 'inf(inity)?' },
    { programs: 'tail|journalctl', with: ['-[fF]|--follow'], without: '--pid.*' },
  ],
  waitsForBoot: [
    { programs: 'systemctl', verb: 'is-system-running', with: ['--wait'] },
    { programs: 'systemctl', verb: 'start', with: ['cloud-(final(\\.service)?|init\\.target)'], without: '--no-block' },
  ],
  namesUnits: ['systemctl|service'],
  namesAccounts: ['chown|chgrp|install|usermod|gpasswd|adduser|su|runuser|sudo|id|passwd|setfacl|crontab|getent'],
  findsPrograms: ['which|type|hash|command'],
  makesFolders: [
    { programs: 'mkdir', with: ['-\\w*p\\w*|--parents'] },
    { programs: 'install', with: ['-\\w*d\\w*|--directory'] },
  ],
  mayEndCloudInit: [
    'kill|pkill|killall',
    { programs: 'cloud-init', verb: 'clean' },
    { programs: 'systemctl', verb: 'stop|restart|mask|disable', with: ['cloud-.*'] },
  ],
  managesPackages: PACKAGE_TOOLS.map(({ programs }) => programs),
  managesSnaps: ['snap'],
  removesPackages: PACKAGE_TOOLS.map(({ programs, removing }) => ({ programs, with: [removing] })),
  downloads: [
    { programs: 'curl|wget', with: ['.*https?://(?!localhost|127\\.|169\\.254\\.).*'] },
    { programs: 'snap', verb: 'install|refresh' },
  ],
  fetches: ['curl|wget', { programs: 'aws|az|azcopy', with: ['cp|copy|download'] }],
  callsCloud: ['az|azcopy|aws'],
  addsUser: ['useradd|adduser'],
  addsGroup: [{ programs: 'groupadd', alreadySo: [9] }, 'addgroup'],
  changesUser: ['usermod|passwd|chage'],
  takesFromAccounts: [
    'userdel|deluser|groupdel|delgroup|groupmod',
    { programs: 'gpasswd', with: ['-[dM]|--delete|--members'] },
    { programs: 'usermod', with: ['-\\w*[Ggld]|--(groups|gid|login|home).*'], without: '-\\w*a\\w*|--append' },
  ],
  setsHostname: [
    { programs: 'hostnamectl', verb: '(set-)?hostname' },
    { programs: 'hostname', verb: '.+' },
  ],
  setsTimezone: [
    { programs: 'timedatectl', verb: 'set-timezone' },
    { programs: 'dpkg-reconfigure', with: ['tzdata'] },
  ],
  unlocksUser: ['chpasswd', { programs: 'passwd|usermod', with: ['-[uU]|--unlock'] }],
  readsFiles: [SHELLS, '\\.|source|python3?|perl|cat|chmod|chown|sed|sysctl|tar|unzip'],
  copiesFiles: ['cp|mv|install'],
  /** What it writes may have the time of its source. */
  keepsTimes: ['cp|install|rsync|tar|unzip|7za?|cpio'],
  makesFiles: ['touch|tee|cp|mv|install|ln|curl|wget'],
  /** It is told which files to write or to change. */
  writesFiles: ['tee|cp|mv|install|ln|crontab', { programs: 'sed|perl', with: ['-\\w*i.*|--in-place.*'] }],
  /** It leaves the rest of a file as it was. */
  editsFiles: [
    'chmod|chown|chgrp|touch',
    { programs: 'tee', with: ['-\\w*a\\w*|--append'] },
    { programs: 'sed|perl', with: ['-\\w*i.*|--in-place.*'] },
  ],
  /** What it prints is the user's own text, or made from that. */
  printsText: ['cat|echo|printf|sed|awk|envsubst|jq|base64'],
  removesFiles: ['rm|mv|shred|unlink|rmdir'],
  /** It ends or removes something. */
  cleansUp: [
    'rm|rmdir|unlink|umount|deluser|delgroup|swapoff',
    { programs: 'systemctl|docker', verb: 'disable|stop|rm' },
    { programs: 'kill|wait|unalias', alreadySo: [1] },
    { programs: 'userdel|groupdel', alreadySo: [6] },
    { programs: 'systemctl|service', with: ['stop'], alreadySo: [5] },
  ],
  kills: ['kill', { programs: 'pkill|killall', answers: [1] }],
  /** It changes nothing, and is run for what it finds. */
  asks: [
    'ls|stat|readlink|ping|nslookup|host|dig',
    { programs: '\\[|test|z?[ef]?grep|rg|cmp|diff|expr|let|read|tty', answers: [1] },
    { programs: 'pgrep|pidof|ps|fuser|lsof|id|which|type|hash|findmnt|systemd-detect-virt', answers: [1] },
    { programs: 'command', answers: [1, 127] },
    { programs: 'kill', with: ['-0'], answers: [1] },
    { programs: 'crontab', with: ['-l'], answers: [1] },
    { programs: 'nc|ncat|netcat', with: ['-\\w*z\\w*'], answers: [1] },
    { programs: 'jq', with: ['-[a-z]*e[a-z]*|--exit-status'], answers: [1] },
    { programs: 'git', with: ['diff|diff-index|grep|--get(-all|-regexp)?'], answers: [1] },
    { programs: 'ip6?tables', with: ['-C|--check'], answers: [1] },
    { programs: 'ssh-keygen', with: ['-F'], answers: [1] },
    { programs: 'snap', verb: 'list', answers: [1] },
    { programs: 'pip[\\d.]*', verb: 'show', answers: [1] },
    { programs: 'journalctl', with: ['-g|--grep.*'], answers: [1] },
    { programs: 'getent|blkid', answers: [2] },
    { programs: 'pg_isready', answers: [1, 2] },
    { programs: 'mountpoint', answers: [1, 32] },
    { programs: 'systemctl', verb: 'status|is-.*|list-.*|show|cat', answers: [1, 3, 4] },
    { programs: 'service|supervisorctl|pg_ctl', with: ['status'], answers: [3, 4] },
    { programs: 'cloud-init', verb: 'status', answers: [1, 2] },
    ...PACKAGE_MANAGERS.flatMap(({ questions }) => questions),
  ],
  /** A status says that there was nothing left to do, or no terminal to do it on. */
  mayDoNothing: [
    { programs: 'crontab', with: ['-r'], answers: [1] },
    { programs: 'growpart|e2fsck|fsck(\\..*)?', answers: [1] },
    { programs: 'clear|tput|stty', answers: [1, 2, 3] },
  ],
  /** In `$(...)` it is run for what it prints, not for its answer. */
  looksUp: ['id|which|getent'],
  tests: ['\\[|test'],
  prints: ['echo|printf|logger|date'],
  idles: ['exit|return|sleep|true|:|sync'],
  leaves: ['break|continue|return|exit'],
  /** Its status is the script's own way to say that it has failed. */
  givesUp: ['exit|return|false'],
  declares: ['local|export|declare|typeset|readonly'],
  /** The shell runs it itself, in bash at least. */
  isBuiltin: [
    ':|\\.|\\[|alias|break|builtin|cd|command|continue|declare|disown|echo|eval|exec|exit|export|false|getopts|hash',
    'jobs|kill|let|local|mapfile|popd|printf|pushd|pwd|read|readarray|readonly|return|set|shift|shopt|source|test',
    'trap|true|type|typeset|ulimit|umask|unalias|unset|wait',
  ],
  /** A builtin that can fail without a word. */
  failsSilently: ['\\[|test|read|let|wait|command|type|getopts|shift|shopt|eval|source|\\.|false'],
  /** It starts no code that its arguments do not show. */
  runsNoCode: [
    ':|\\[|basename|break|cat|cd|chgrp|chmod|chown|chpasswd|continue|cp|curl|cut|date|dirname|echo|exit|export|false',
    'getent|grep|groupadd|head|hostname|hostnamectl|id|install|jq|ln|local|logger|ls|mkdir|mktemp|printf|pwd|read',
    'return|seq|set|shift|sleep|sort|stat|sysctl|tail|tee|test|timedatectl|touch|tr|true|ufw|umask|uname|useradd',
    'usermod|wc|wget',
  ],
  needsSelinux: ['setenforce|[gs]etsebool|semanage|semodule|chcon'],
  unpacks: [
    'tar|unzip|7za?|cpio',
    { programs: 'git', verb: 'clone' },
    { programs: 'aws|az|azcopy', with: ['sync|--recursive|download-batch'] },
  ],
  /** What it leaves is in the files that it names, or in what it prints. */
  onlyMovesData: [
    'mv|rm|sed|awk|gpg|gunzip|gzip|xz|base64|sha\\d+sum|openssl|dig|nslookup|host|ping|nc|ssh-keyscan|aws|az|azcopy',
  ],
  setsClock: [{ programs: 'timedatectl', verb: 'set-(ntp|time|local-rtc)' }],
  filtersPackets: ['ufw|ip6?tables(-restore)?|nft|firewall-cmd'],
  /** Until the next boot. */
  addsFilters: [
    { programs: 'ip6?tables', with: ['-[AIP]|--append|--insert|--policy'] },
    { programs: 'ip6?tables-restore', without: '-t|--test' },
    { programs: 'nft', with: ['add|insert|-f'], without: '-c|--check' },
  ],
  changesKernelSettings: ['sysctl'],
  /** What it downloads, its daemon does, which cannot run here either. */
  asksADaemon: ['docker|docker-compose|podman|snap|crictl|ctr'],
  installsWheels: ['pip[\\d.]*|pipx|uv', { programs: 'python[\\d.]*', with: ['(.*/)?pip[\\d.]*'] }],
} satisfies Record<string, (string | Use)[]>;

export type Effect = keyof typeof EFFECTS;

interface Invocation {
  program: string;
  args?: readonly string[];
}

/** Whether the command has any of these effects. */
export function does(command: Invocation | undefined, ...effects: Effect[]): boolean {
  return command !== undefined && effects.some((effect) => EFFECTS[effect].some((use) => isUse(command, use)));
}

/** What this exit status of the command means, where that is less than a failure. */
export function meaningOf(command: Invocation, status: number): 'answer' | 'already so' | undefined {
  const uses = Object.values(EFFECTS).flatMap((all) => all.filter((use) => typeof use !== 'string') as Use[]);
  const has = (key: 'answers' | 'alreadySo'): boolean =>
    uses.some((use) => use[key]?.includes(status) && isUse(command, use));
  return has('answers') ? 'answer' : has('alreadySo') ? 'already so' : undefined;
}

export function isShell(program = ''): boolean {
  return does({ program }, 'runsShell');
}

function isUse({ program, args = [] }: Invocation, use: string | Use): boolean {
  if (typeof use === 'string') return matchesWord(use, program);
  const has = (pattern?: string): boolean => args.some((arg) => matchesWord(pattern, arg));
  if (!matchesWord(use.programs, program) || has(use.without) || !(use.with ?? []).every(has)) return false;
  const verb = args.find((arg) => !arg.startsWith('-'));
  return use.verb === undefined || matchesWord(use.verb, verb);
}

const compiled = new Map<string, RegExp>();

export function matchesWord(pattern: string | undefined, word: string | undefined): boolean {
  if (pattern === undefined || word === undefined) return false;
  const whole = compiled.get(pattern) ?? new RegExp(`^(?:${pattern})$`, 's');
  compiled.set(pattern, whole);
  return whole.test(word);
}
