import { PACKAGE_MANAGERS } from '../../distros/distros.js';
import { lastLines } from '../../source/excerpts.js';
import { type Finding, newFinding } from '../../source/finding.js';
import type { Location } from '../../source/location.js';
import { itemsAt, nodeAt } from '../../userdata/config-node.js';
import type { UserData } from '../../userdata/model.js';
import type { History } from '../history/history.js';
import { causeIn } from '../known-errors.js';
import { explainKernelConfig, needsVm } from '../machine/needs-vm.js';
import { findKey, findNamedValue, findWrittenFile } from '../mentions.js';
import { keysOf } from './attribution.js';
import { explainPackages, troubleIn } from './packages.js';
import { type Problem, wordsOfProblem } from './problems.js';

/** Modules that only work on a kernel of their own. */
const NEED_A_KERNEL = new Set(['growpart', 'resizefs', 'wireguard', 'ubuntu_drivers', 'grub_dpkg']);

/** The findings for all that one module complained of. */
export function explainModule(module: string, problems: readonly Problem[], history: History): Finding[] {
  const { userData, kind } = history;
  if (module === 'package_update_upgrade_install') return explainPackages(problems, history);
  if (module === 'mounts' && explainKernelConfig(history).length > 0) return [];

  const keys = keysOf(module);
  const isOfPackages = PACKAGE_MANAGERS.some(({ configKey }) => keys.includes(configKey));
  const failure = problems.find(({ text }) => /^Running module .* failed$/.test(text));
  // A module often logs the exception that it then raises.
  const others = problems.filter(
    (problem) => problem !== failure && !(failure && problem.exception === failure.exception),
  );
  return [...others, ...(failure ? [failure] : [])].map((problem) => {
    const trouble = isOfPackages ? troubleIn(history.facts?.output ?? '') : '';
    const words = [wordsOfProblem(problem), trouble].filter(Boolean).join('\n');
    if (problem === failure && module.startsWith('write_files')) return writeFailed(module, problem, userData);
    if (/shellify/i.test(words)) return notAScript(module, userData);
    const own = /^Failed partitioning/.test(words) ? ['disk_setup'] : keys;
    const location = findNamedValue(userData, own, words) ?? findKey(userData, own) ?? findWrittenFile(userData, words);
    const isRefused = module === 'mounts' && /not permitted|permission denied/i.test(words);
    const missingDisk = module === 'disk_setup' && /d(oes|id) not exist|No such file|not a block device/i.test(words);
    if (kind === 'container' && (NEED_A_KERNEL.has(module) || isRefused || missingDisk))
      return needsVm(missingDisk ? 'a disk' : `the ${module} module`, location, words);

    const [first = '', ...rest] = words.split('\n');
    const isFailure = problem === failure || problem.level === 'ERROR';
    const message = missingDisk
      ? 'this device does not exist when cloud-init runs, so no partition or filesystem was made on it'
      : `cloud-init's ${module} module ${isFailure ? 'failed' : 'warned'}: ${first}`;
    return newFinding(isFailure ? 'module-failed' : 'module-warning', location ?? userData.payload.origin, message, {
      subject: { kind: 'cloud-init', said: words },
      evidence: lastLines(missingDisk ? words : rest.join('\n')),
      fix: missingDisk ? 'attach the disk before the first boot, or wait for it in `bootcmd`' : causeIn(words)?.fix,
    });
  });
}

function writeFailed(module: string, problem: Problem, userData: UserData): Finding {
  const words = wordsOfProblem(problem);
  const files = userData.files.filter(({ defer }) => defer === module.endsWith('_deferred'));
  const stranger = /name not found: \\?'?([^'"\\\s]+)/.exec(words)?.[1];
  const owned = files.find(({ node }) => {
    const owner = nodeAt(node, 'owner');
    return stranger && owner?.kind === 'scalar' && String(owner.value).split(':').includes(stranger);
  });
  const isWritten = (path?: string): boolean =>
    problem.context.some(({ text }) => text.startsWith(`Writing to ${path} - `));
  const file =
    owned ??
    files.find(({ path }) => words.includes(`'${path}'`)) ??
    files.find(({ path }) => path && !isWritten(path) && (problem.context.length > 0 || files.length === 1));
  const skipped = file ? files.length - files.indexOf(file) - 1 : 0;
  const location = userData.config.locate(
    file ? ['write_files', file.index, ...(owned ? ['owner'] : [])] : ['write_files'],
  );
  const why = stranger ? `there is no user or group \`${stranger}\` yet` : words;
  const rest =
    skipped > 0
      ? `; the ${skipped === 1 ? 'file' : `${skipped} files`} after it ${skipped === 1 ? 'was' : 'were'} not written`
      : '';
  return newFinding('write-file-failed', location, `writing ${file?.path ?? 'a file'} failed: ${why}${rest}`, {
    subject: { kind: 'cloud-init', said: words },
    fix: stranger && !file?.defer ? 'add `defer: true`, so that it is written after users and packages' : undefined,
  });
}

function notAScript(module: string, { config }: UserData): Finding {
  const isBad = (node: ReturnType<typeof itemsAt>[number]): boolean =>
    node.kind === 'map' || (node.kind === 'scalar' && node.value !== null && typeof node.value !== 'string');
  const entry = itemsAt(config.root, module).find(isBad);
  const location: Location | undefined = entry?.location ?? config.locate([module]);
  const why = entry ? 'YAML does not read this entry as text' : 'it is not a list';
  return newFinding('module-failed', location, `no ${module} entry ran: ${why}`, {
    fix: entry ? 'put the whole entry in quotes' : 'start each command with `- `',
  });
}
