import { Fault, LimitReached, renderWarning } from '../terraform/faults.js';
import type { Module } from '../terraform/modules/module.js';
import { repeatsOf, type Settings, settingsOf } from '../terraform/modules/settings.js';
import type { Block } from '../terraform/syntax/tree.js';
import { attempt, imageOf, MACHINES } from './machines.js';

/** A resource instance that may send user-data. */
export interface Candidate {
  address: string;
  type: string;
  /** Throws when its `count` or `for_each` could not be evaluated. */
  settings: () => Settings;
  image: () => ReturnType<typeof imageOf>;
}

export function candidatesIn(module: Module): Candidate[] {
  return [...module.config.blocks].flatMap(([name, block]) => {
    const address = module.prefix + name;
    const type = block.type === 'resource' ? (block.labels[0] ?? '') : '';
    try {
      if (block.type === 'module') return candidatesBelow(module, block, address);
      if (!setsUserData(block, type)) return [];
      return repeatsOf(block, module).map(({ suffix, scope }) => {
        const settings = settingsOf(block, scope);
        return {
          address: address + suffix,
          type,
          settings: () => settings,
          image: () => attempt(() => imageOf(amiOf(block, module) ?? settings)),
        };
      });
    } catch (error) {
      if (!(error instanceof Fault) || error instanceof LimitReached) throw error;
      const settings = (): never => {
        throw error;
      };
      return [{ address, type, settings, image: () => undefined }];
    }
  });
}

function candidatesBelow(module: Module, block: Block, address: string): Candidate[] {
  if (module.sourceOf(block)) return module.children(block).flatMap((child) => candidatesIn(child.module));
  if ([...block.attributes.keys()].some((name) => /^(custom|user)_data/.test(name))) {
    const message = `${address} is given user-data, but only local modules are read.`;
    module.run.warnings.push(renderWarning('config-not-read', message, block.at, 'Use --plan to check it.'));
  }
  return [];
}

function setsUserData(block: Block, type: string): boolean {
  const holds = (one: Block, name: string): boolean =>
    one.attributes.has(name) || one.blocks.some((inner) => holds(inner, name));
  const isWindows = block.blocks.some(
    (inner) =>
      inner.type === 'os_profile_windows_config' || inner.blocks.some((deep) => deep.type === 'windows_configuration'),
  );
  return (
    !isWindows &&
    Object.keys(MACHINES.get(type)?.sources ?? {}).some((path) => holds(block, path.split('.').at(-1) ?? ''))
  );
}

/** The data source behind `ami = data.aws_ami.NAME.id`. */
function amiOf(block: Block, module: Module): Settings | undefined {
  const node = (block.attributes.get('ami') ?? block.attributes.get('image_id'))?.expression;
  if (node?.kind !== 'traversal') return undefined;
  const names = node.steps.map((step) =>
    'key' in step && step.key.kind === 'literal' && step.key.value.kind === 'string' ? step.key.value.text : '',
  );
  const source = module.config.blocks.get(`data.${names[0]}.${names[1]}`);
  return source && settingsOf(source, module);
}
