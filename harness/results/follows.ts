// What our machine lacks excuses what follows from it, and nothing else.
import { posix } from 'node:path';
import { programMissedBy } from '../judge/lacks/slips.js';
import { RULES } from '../rules/catalogue.js';
import { commandOfWords, parseCommands, redirectsOf } from '../shell/command.js';
import { does, NOT_FOUND } from '../shell/programs.js';
import { type Finding, referenceTo, saidAbout } from '../source/finding.js';
import { fits } from '../source/fits.js';
import { pathsIn } from '../source/guest-paths.js';
import { isSamePlace } from '../source/location.js';
import { isSlip } from '../source/nearest.js';
import { wordSet } from '../source/word-set.js';

/** A stand-in rounds its times to a millisecond. */
const TICK_SECONDS = 0.0006;
/** Too common in paths, URLs and commands to tie two failures together. */
const COMMON =
  wordSet(`usr local bin sbin lib lib64 share etc var opt srv tmp run log home root mnt dev null proc sys www
  conf config cfg txt tar tgz zip deb yml yaml json service systemd system list sources keyrings gpg asc key pem crt
  http https com org net example invalid raw githubusercontent github releases release download downloads latest stable
  main master linux ubuntu debian amd64 x86 arm64 get install setup script scripts sudo bash curl wget apt dpkg echo tee
  cat chmod chown mkdir systemctl enable start restart reload now the and for not then done else export true false set
  cloud instance runcmd part user file output`);
const STOCK_FOLDER =
  /^(\/(usr(\/local)?(\/s?bin|\/lib|\/share)?|etc|var(\/log|\/lib|\/tmp)?|opt|srv|tmp|run|root|home(\/[^/]+)?))$/;
/** Where an installer puts things under names of its own. */
const INSTALLED =
  /\/s?bin\/|^\/(root|home\/[^/]+)?\/?\.|^\/(var\/)?run\/|^\/(snap|usr|var\/www)\/|^\/(etc|var\/lib)\/[^/]+\/[^/]+\/./;
const ABSENT_PATH =
  /No such file|not exist|cannot (stat|access|open)|can't (cd|open|read)|Directory nonexistent|Not a directory/i;
const ABSENT_THING =
  /not (be )?found|not exist|not loaded|(no such|unknown|invalid) (user|group)|name not found|unable to locate|no installation candidate|unrecognized service|no module named|cannot find module|connection refused|(couldn't|failed to|cannot|unable to) connect|status=(203|217)/i;
const STRING = /'[^'\n]*'|"[^"\n]*"/g;
const WRONG_USE = /(unrecognized|invalid|unknown|illegal) (option|flag|command|operation)/i;

/** What is not there because of one thing that the machine lacks. */
class Loss {
  readonly #words = new Set<string>();
  readonly #files = new Set<string>();
  /** By the names under which a client saves them. */
  readonly #downloads = new Set<string>();
  readonly #folders: string[] = [];
  readonly #variables = new Set<string>();
  /** Something did not run that could have made anything. */
  #isOpenEnded = false;
  /** A package was not installed, and may have brought any folder. */
  #lacksPackages = false;
  #unpacks = false;
  /** A script is in another folder than it was meant to be. */
  #astrayIn?: string;
  readonly #places: Finding[] = [];
  readonly since: number;

  constructor(readonly root: Finding) {
    this.since = root.subject?.during?.[0] ?? 0;
    this.add(root);
  }

  add(finding: Finding): void {
    const { subject, file, rule } = finding;
    const { text = '', unreached = '', words = '' } = subject?.kind === 'command' ? subject : {};
    const named = subject?.kind === 'request' ? subject.text : subject?.kind === 'unit' ? subject.name : '';
    const all = [text, words, unreached, named, subject?.kind === 'package' ? subject.missing : ''].join('\n');
    const commands = [...parseCommands(text || named)];
    this.#places.push(finding);
    for (const [, name = ''] of all.matchAll(/:\/\/\S+\/([\w.+-]+)(?![^\s"'])/g)) this.#downloads.add(name);
    for (const word of wordsIn(all)) this.#words.add(word);
    for (const path of pathsIn(all).filter((one) => !STOCK_FOLDER.test(one))) this.#files.add(path);
    for (const [, name = ''] of `${text}\n${named}`.matchAll(/(?:^|\s)(\w+)=["']?[$`]/g)) this.#variables.add(name);
    if (commands.some((command) => does(command, 'unpacks'))) {
      this.#unpacks = true;
      this.#folders.push(...pathsIn(all));
    }
    if (commands.some(({ program }) => /^(cd|pushd)$/.test(program))) this.#astrayIn = file;
    this.#lacksPackages ||=
      subject?.kind === 'package' ||
      commands.some((command) => does(command, 'managesPackages') && command.args.includes('install'));
    const runsUnseenCode = commands.some((command) => !does(command, 'runsNoCode', 'unpacks', 'onlyMovesData'));
    const isOfMachine = rule === 'needs-vm' || subject?.kind === 'request';
    this.#isOpenEnded ||=
      subject?.kind === 'package' ||
      subject?.kind === 'unit' ||
      (subject?.kind === 'command' && !text) ||
      // The first line of what was cut off is the failure's own.
      /\n\s*[^\s#]/.test(unreached.slice(text.length)) ||
      (runsUnseenCode && !isOfMachine);
  }

  /** With `mayGuess`, also by what code that never ran may have made. */
  explains(finding: Finding, mayGuess: boolean): boolean {
    const isOpenEnded = mayGuess && this.#isOpenEnded;
    const { subject, stage, file, message } = finding;
    const [start = Number.POSITIVE_INFINITY, end = start] = subject?.during ?? [];
    if (end + TICK_SECONDS < this.since) return false;
    // The names under `packages` are looked up side by side.
    if ([this.root.subject, subject].every((one) => one?.kind === 'package' && one.missing)) return false;
    // It was at work when the request was made.
    if (this.root.subject?.kind === 'request' && start - TICK_SECONDS <= this.since) return true;
    if (stage === 'boot' && finding.line && this.#places.some((place) => isSamePlace(place, finding))) return true;
    if (subject?.isMisspelt ? !this.#namesProgramOf(finding) : this.#hasOtherSpelling(finding)) return false;
    if (subject?.kind === 'package') return isOpenEnded && this.#places.some(isAboutPackages);
    if (subject?.kind === 'check' || (!subject && stage === 'check'))
      return isOpenEnded || this.#touches(subject ? subject.names.join('\n') : message);
    const said = saidAbout(finding);
    const { text = '', words = '' } = subject?.kind === 'command' ? subject : {};
    if (text && this.#astrayIn === file) return true;
    if ([...text.matchAll(/\$\{?(\w+)/g)].some(([, name = '']) => this.#variables.has(name))) return true;
    const own = `${text}\n${words}\n${subject?.kind === 'unit' ? subject.name : ''}`;
    // A command complains of the source that it misses, and that says more than its destination.
    const missed = said
      .split('\n')
      .filter((line) => ABSENT_PATH.test(line))
      .flatMap(complainedOf);
    const globs = ABSENT_PATH.test(said) ? (said.match(/[\w./-]*\*[\w.*/-]*/g) ?? []) : [];
    const made = [...this.#files, ...this.#downloads];
    if (globs.some((glob) => made.some((name) => fits(name, glob.replace(/^\.\//, '').split('*'))))) return true;
    if (missed.length > 0)
      return missed.some((path) => this.#wouldHaveMade(path) || (mayGuess && this.#mayHaveMade(path)));
    if (missesThing(finding)) return isOpenEnded || this.#touches(own);
    return (
      pathsIn(`${own}\n${said}`).some((path) => this.#has(path)) ||
      (subject?.kind === 'unit' && this.#touches(own)) ||
      filesNamedBy(text, words).some((name) => this.#sharesFile(name))
    );
  }

  #namesProgramOf(finding: Finding): boolean {
    return this.#words.has(programMissedBy(finding));
  }

  /** As `dokcer`, after an installer from get.docker.com. */
  #hasOtherSpelling(finding: Finding): boolean {
    const program = programMissedBy(finding);
    return program !== '' && !this.#words.has(program) && [...this.#words].some((word) => isSlip(program, word));
  }

  /** A plain download makes one file. Only an archive or an installer makes others, under names like its own. */
  #wouldHaveMade(path: string): boolean {
    const name = posix.basename(path);
    const isItsFile = this.#has(path) || this.#downloads.has(name) || (!path.startsWith('/') && this.#sharesFile(name));
    return isItsFile || ((this.#isOpenEnded || this.#unpacks) && this.#touches(path));
  }

  #mayHaveMade(path: string): boolean {
    const folder = posix.dirname(path);
    if (this.#lacksPackages && folder !== '/' && !STOCK_FOLDER.test(folder)) return true;
    return this.#isOpenEnded && (INSTALLED.test(path) || !path.startsWith('/'));
  }

  #has(path: string): boolean {
    return [...this.#files, ...this.#folders].some((made) => `${path}/`.startsWith(`${made}/`));
  }

  /** By a relative name, such as that of an archive. */
  #sharesFile(text: string): boolean {
    return (text.match(/[\w+-]+(\.[\w+-]+)+/g) ?? []).some((name) => this.#words.has(name.toLowerCase()));
  }

  #touches(text: string): boolean {
    return pathsIn(text).some((path) => this.#has(path)) || wordsIn(text).some((word) => this.#words.has(word));
  }
}

/** Makes the machine's what follows from a lack of the machine. */
export function excuseWhatFollows(findings: readonly Finding[]): Finding[] {
  const isError = ({ severity, stage }: Finding): boolean =>
    severity === 'error' && (stage === 'boot' || stage === 'check');
  const roots = findings.filter((finding) => isError(finding) && finding.fault && RULES[finding.rule].isLack);
  const losses = roots.map((root) => new Loss(root)).sort((a, b) => a.since - b.since);
  if (losses.length === 0) return [...findings];
  const causes = new Map<Finding, Finding>();
  const endOf = ({ subject }: Finding): number => subject?.during?.[1] ?? Number.MAX_VALUE;
  for (const finding of findings.filter(isError).toSorted((a, b) => endOf(a) - endOf(b))) {
    const { fault, caused_by: known, rule } = finding;
    if (RULES[rule].standsAlone || (fault && !known)) continue;
    const loss = fault
      ? losses.find(({ root }) => known && root.rule === known.rule && isSamePlace(root, known))
      : (losses.findLast((one) => one.explains(finding, false)) ??
        losses.findLast((one) => one.explains(finding, true)));
    loss?.add(finding);
    if (loss) causes.set(finding, loss.root);
  }
  return findings.map((finding) => {
    const root = causes.get(finding);
    return root ? { ...finding, fault: 'machine', caused_by: referenceTo(root) } : finding;
  });
}

/** Whether lines that never ran, and could be any, may have prevented this failure. */
export function mayComeOfUnseenLines(finding: Finding): boolean {
  const { subject } = finding;
  if (subject?.isMisspelt) return false;
  const said = saidAbout(finding);
  if (missesThing(finding) || ABSENT_PATH.test(said)) return true;
  if (subject?.kind !== 'command' || !subject.words) return subject?.kind !== 'cloud-init';
  // They may have set a variable, or be part of a file that a program reads.
  const command = commandOfWords(subject.words.split(' '));
  const isSelfContained = does(command, 'runsNoCode') && !does(command, 'leaves', 'fetches', 'asks');
  return /[$`]/.test(subject.text) || !(isSelfContained || WRONG_USE.test(said));
}

function missesThing(finding: Finding): boolean {
  const { subject } = finding;
  const said = saidAbout(finding);
  if (subject?.kind !== 'command') return ABSENT_THING.test(said);
  // A test says nothing when what it asks about is missing.
  const isSilentTest =
    subject.text !== '' && said.trim() === '' && does(commandOfWords((subject.words ?? '').split(' ')), 'asks');
  return isSilentTest || ABSENT_THING.test(said) || subject.status === NOT_FOUND;
}

function isAboutPackages({ subject }: Finding): boolean {
  return subject?.kind !== 'request' && subject?.kind !== 'unit';
}

/** The files in a line that says that one is missing, without the script that the shell names first. */
function complainedOf(line: string): string[] {
  const rest = line.replace(/^\S+: (line )?\d+: /, '');
  const relative = /(?:['‘"`]|: |open |cd to )([\w.+-][^\s'’":]*)['’"]?(?:: No such|: Cannot open|$)/.exec(rest)?.[1];
  const absolute = pathsIn(rest);
  return absolute.length > 0 ? absolute : relative ? [relative] : [];
}

/** The words of a command that can name a file. In code of another language, as `os.environ`, only a string can. */
function filesNamedBy(text: string, words: string): string[] {
  const written = [...parseCommands(text)].flatMap((command) => [
    command.path.includes('/') ? command.path : '',
    ...command.args,
    ...redirectsOf(command).map(({ target }) => target),
  ]);
  const expanded = words.split(' ').filter((word) => !text.includes(word));
  return [...written, ...expanded].flatMap((word) => (/[\s(]/.test(word) ? (word.match(STRING) ?? []) : word));
}

/** The telling parts of names, and file names whole. */
function wordsIn(text: string): string[] {
  const bare = text.toLowerCase().replace(/(^|\s)--?[\w-]+/g, ' ');
  const files = (bare.match(/[\w./+-]+/g) ?? [])
    .map((path) => posix.basename(path))
    .filter((name) => /[a-z]\w*\.\w/.test(name));
  return [...(bare.match(/[a-z][a-z\d]{2,}/g) ?? []).filter((word) => !COMMON.has(word)), ...files];
}
