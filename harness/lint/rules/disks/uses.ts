// The block devices that a config names.
import type { SyntaxNode } from 'unbash';
import { type Command, readCommand, redirectsOf } from '../../../shell/command.js';
import { does } from '../../../shell/programs.js';
import type { Location } from '../../../source/location.js';
import { type ConfigNode, itemsAt, nodeAt, stringAt } from '../../../userdata/config-node.js';
import type { UserData } from '../../../userdata/model.js';
import type { LintContext } from '../../rule.js';
import { locateIn, type Shell } from '../../shell/code.js';

export interface DiskUse {
  device: string;
  location: Location;
  /** `setup` is `disk_setup` or `fs_setup`, and `mount` an entry of `mounts` or a file that mounts it. */
  by: 'setup' | 'mount' | Shell;
  /** Where an entry of `mounts` puts it. */
  folder?: string;
  /** Its script first asks whether it is there: once, or until it is. */
  care?: 'probes' | 'waits';
}

const DEVICE = /\/dev\/(disk\/(azure|cloud)\/[^\s'"`;|&()<>]+|(sd|xvd)[a-z]\d*(?![\w$*?[{]))/g;
const EXISTS = /^-[ebLh]$/;

export function diskUses({ userData, shells }: LintContext): DiskUse[] {
  return [...usesInConfig(userData), ...usesInFiles(userData), ...shells.flatMap(usesInShell)];
}

function usesInConfig({ config: { root } }: UserData): DiskUse[] {
  const use = (by: DiskUse['by'], node: ConfigNode | undefined, folder?: string): DiskUse[] => {
    const given = stringAt(node);
    if (!node || !given) return [];
    // `name.1` is the first partition of `name`.
    const name = given.replace(/\.\d+$/, '');
    const device = (stringAt(root, 'device_aliases', name) ?? name).replace(/^(?=(sd|xvd)[a-z]\d*$)/, '/dev/');
    return [{ device, location: node.location, by, folder }];
  };
  const tables = nodeAt(root, 'disk_setup');
  return [
    ...(tables?.kind === 'map' ? [...tables.entries.values()] : []).flatMap(({ key }) => use('setup', key)),
    ...itemsAt(root, 'fs_setup').flatMap((entry) => use('setup', nodeAt(entry, 'device'))),
    // An entry without a folder switches a default mount off.
    ...itemsAt(root, 'mounts').flatMap((entry) => {
      const folder = stringAt(entry, 1);
      return folder ? use('mount', nodeAt(entry, 0), folder) : [];
    }),
  ];
}

function usesInFiles({ files }: UserData): DiskUse[] {
  return files.flatMap(({ path = '', content, node }) => {
    if (!content || !/^\/etc\/fstab$|\.(mount|swap)$/.test(path)) return [];
    const text = content.text.replace(/^\s*#.*/gm, (comment) => ' '.repeat(comment.length));
    return Array.from(text.matchAll(DEVICE), ({ 0: device, index }): DiskUse => {
      return { device, location: content.locate(index) ?? node.location, by: 'mount' };
    });
  });
}

function usesInShell(shell: Shell): DiskUse[] {
  if (!shell.code.text.includes('/dev/')) return [];
  const words = shell.nodes.filter(({ node }) => node.type === 'Word' && node.text.includes('/dev/'));
  const found = words.flatMap(({ node, ancestors }) => {
    const command = readCommand(ancestors.at(-1) ?? node);
    if (node.type !== 'Word' || node.text.includes('$(') || (command && onlyMentions(command))) return [];
    const variable = ancestors.findLast((outer) => outer.type === 'Assignment' || outer.type === 'For');
    const name = variable && (typeof variable.name === 'string' ? variable.name : variable.name.value);
    return Array.from(node.value.matchAll(DEVICE), ([device]) => ({ device, name, pos: node.pos }));
  });
  const questions = found.length > 0 ? questionsIn(shell) : [];
  return found.map(({ device, name, pos }): DiskUse => {
    const disk = device.replace(/(-part|(?<=d[a-z]))\d+$/, '');
    // A question about any variable may be about this device, through a function's argument.
    const asked = questions.filter(
      ({ text }) => text.includes(disk) || (name ? /\$/ : /\$\{?(\d|.*(dev|disk))/i).test(text),
    );
    const care = asked.some(({ isRepeated }) => isRepeated) ? 'waits' : asked.length > 0 ? 'probes' : undefined;
    return { device, location: locateIn(shell, pos), by: shell, care };
  });
}

function onlyMentions(command: Command): boolean {
  const isFstabLine = command.args.some((arg) => /\b(defaults|nofail)\b/.test(arg));
  const isPrinted =
    does(command, 'prints') && !isFstabLine && !redirectsOf(command).some(({ target }) => /fstab/.test(target));
  return isPrinted || /^[ef]?grep$/.test(command.program) || does(command, 'runsShell');
}

/** Where a script asks whether something is there. */
function questionsIn({ nodes, code }: Shell): { text: string; isRepeated: boolean }[] {
  const isLoop = (node: SyntaxNode): boolean =>
    /^(While|For|ArithmeticFor)$/.test(node.type) && /\bsleep\b/.test(code.text.slice(node.pos, node.end));
  return nodes.flatMap(({ node, ancestors }) => {
    const command = readCommand(node);
    const text = code.text.slice(node.pos, node.end);
    const waits = command?.program === 'udevadm' && command.args.some((arg) => /^(wait|-E|--exit-if)/.test(arg));
    const isCondition = ancestors.some((outer) => 'clause' in outer && node.end <= outer.clause.end);
    const asks =
      (node.type === 'TestUnary' && EXISTS.test(node.operator)) ||
      (does(command, 'tests') && command?.args.some((arg) => EXISTS.test(arg))) ||
      (/^(ls|lsblk|stat|readlink|realpath|blockdev)$/.test(command?.program ?? '') &&
        (isCondition || ancestors.some(isLoop)));
    return waits || asks ? { text, isRepeated: waits || ancestors.some(isLoop) } : [];
  });
}
