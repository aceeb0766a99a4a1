// What a step did, command by command or task by task, in one form for the question of races.
import type { AnsibleTask } from '../../observe/deployment.js';
import { commandOfWords, parseCommands } from '../../shell/command.js';
import type { Invocation } from '../../shell/invocation.js';
import { does } from '../../shell/programs.js';
import type { DeploymentStep } from '../../source/deployment.js';
import { pathsIn } from '../../source/guest-paths.js';
import type { Location } from '../../source/location.js';
import { withDescendants } from '../../trace/records.js';
import type { History } from '../history/history.js';
import { callsBy, type Place, placesIn, withCallers } from '../history/runs.js';
import { locationOf, quoteOf } from '../scripts/command-findings.js';

export interface Act {
  location: Location;
  /** How a finding names it. */
  text: string;
  /** Without its wrappers. */
  command: Invocation;
  /** With them, and all that it started. */
  programs: Invocation[];
  /** The files and folders that it named, or worked in. */
  paths: string[];
  /** It only adds to them or edits them in place, so it does not depend on what else they hold. */
  onlyEdits?: boolean;
  /** It is tried until it works, so it waits for what it needs. */
  isRetried: boolean;
}

const EDITING_MODULES = /^(lineinfile|blockinfile|replace|ini_file|file)$/;
const RETRIES_ITSELF = /^--(retry-connrefused|retry-all-errors)$/;

export function actsOf(step: DeploymentStep, index: number, { runs, rehearsal }: History): Act[] {
  const { name: text, location } = step;
  if (step.by === 'unknown') return [];
  if (step.by === 'host')
    return (rehearsal?.onHost.find((one) => one.index === index)?.tasks ?? []).flatMap((task) =>
      ofTask(task, location),
    );
  const own = { location, text, command: { program: '', args: [] }, programs: [], paths: [], isRetried: false };
  if (step.upload) return [{ ...own, location: step.command.locate(0) ?? location, paths: [step.upload.destination] }];
  const switching = step.runAs ? [{ ...own, programs: [{ program: 'sudo', args: [step.runAs] }] }] : [];
  return [
    ...switching,
    ...runs
      .filter(({ deployed }) => deployed === step)
      .flatMap(placesIn)
      .map(ofPlace),
  ];
}

function ofPlace(place: Place): Act {
  const { command, site, process, paths } = place.step;
  const { node, source } = site;
  // The user's own scripts speak for themselves, and a package's scripts use whatever is there.
  const isOpened = callsBy(place).length > 0 || does(command, 'managesPackages');
  const chain = process ? withDescendants(process) : [];
  const words = isOpened ? (process?.args ?? []).slice(0, 3) : (process?.args ?? []);
  const targets = ('redirects' in node ? node.redirects : []).flatMap((it) =>
    it.type === 'Redirect' && it.target ? it.target.value : [],
  );
  const appends = 'redirects' in node && node.redirects.some(({ operator }) => operator.endsWith('>>'));
  const written = site.words.length > 0 ? site.words : [source.quote(node)];
  const named = does(command, 'prints') || isOpened ? [] : written;
  return {
    location: locationOf(place.step),
    text: `\`${quoteOf(place.step)}\``,
    command,
    programs: [
      // As it is written too, for `command -v jq`.
      command,
      ...(isOpened ? chain.slice(0, 1) : chain).flatMap(({ args }) => (args ? wholeOf(args) : [])),
    ],
    paths: [
      ...[...named, ...(does(command, 'prints') ? [] : words), ...targets, process?.folder ?? ''].flatMap(pathsIn),
      ...paths.map(({ path }) => path),
    ],
    onlyEdits: does(command, 'editsFiles') || (appends && (does(command, 'prints') || command.args.length === 0)),
    isRetried:
      command.args.some((arg) => RETRIES_ITSELF.test(arg)) ||
      withCallers(place).some(({ step }) => step.site.loops.some(({ mayRetry, sleeps }) => mayRetry && sleeps)),
  };
}

/** A wrapper counts as a program, and so does what it wraps, which may be a script behind its interpreter. */
function wholeOf(words: readonly string[]): Invocation[] {
  const [path = '', ...args] = words;
  return [{ ...commandOfWords([path]), args }, commandOfWords(words)];
}

/** A module is taken for the command that does the same. */
function ofTask({ location, name, module, args, retries }: AnsibleTask, fallback: Location): Act[] {
  const task = {
    location: location ?? fallback,
    text: `the task "${name}"`,
    isRetried: retries || module === 'wait_for',
  };
  const given = (...keys: string[]): string[] => keys.flatMap((key) => args[key]?.match(/[^\s,'[\]]+/g) ?? []);
  const commands: Invocation[] = /^(command|shell|raw)$/.test(module)
    ? [...parseCommands(args._raw_params ?? args.cmd ?? '')].map(({ path, args }) => ({ program: path, args }))
    : [commandLike(module, args, given)];
  const owners = { program: 'chown', args: given('owner', 'group', 'groups') };
  return commands.map(({ program, args: words }) => {
    const command = commandOfWords([program, ...words]);
    const paths = [program, ...words, ...given('chdir')].flatMap(pathsIn);
    const onlyEdits = EDITING_MODULES.test(module) || does(command, 'editsFiles');
    return { ...task, command, programs: [command, owners], paths, onlyEdits };
  });
}

function commandLike(module: string, args: Record<string, string>, given: (...keys: string[]) => string[]): Invocation {
  const paths = given('path', 'dest', 'url');
  // They wait a minute for the lock.
  if (/^(apt|package)$/.test(module)) return { program: 'apt-get', args: ['-o', 'DPkg::Lock::Timeout=60', 'install'] };
  if (/^(service|systemd(_service)?)$/.test(module)) return { program: 'systemctl', args: ['start', ...given('name')] };
  if (module === 'cloud_init_data_facts') return { program: 'cloud-init', args: ['status'] };
  if (module === 'file' && args.state === 'directory') return { program: 'mkdir', args: ['-p', ...paths] };
  if (module === 'file' && args.state === 'absent') return { program: 'rm', args: paths };
  return { program: '', args: [...paths, ...given('port').map((port) => `localhost:${port}`)] };
}
