import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '../../source/finding.js';
import { formatLocation, type Location } from '../../source/location.js';
import type { Run } from '../evaluation/run.js';
import { syntaxFault } from '../faults.js';
import { checkedBlocks } from '../syntax/block-shapes.js';
import { literalText } from '../syntax/free-names.js';
import { parseJsonBlocks } from '../syntax/json-body.js';
import { readBody } from '../syntax/read-body.js';
import type { Attribute, Block } from '../syntax/tree.js';
import { modernize } from './old-syntax.js';
import { declaredType } from './variable.js';

/** What one folder declares. */
export interface ModuleConfig {
  dir: string;
  /** By address: `var.name`, `output.name`, `module.name`, `type.name` or `data.type.name`. */
  blocks: Map<string, Block>;
  locals: Map<string, Attribute>;
  providers: Block[];
  moves: Block[];
  oldSyntax: Finding[];
}

const PREFIXES = new Map([
  ['variable', 'var.'],
  ['output', 'output.'],
  ['module', 'module.'],
  ['resource', ''],
  ['data', 'data.'],
]);

/** In the order that Terraform reads them: overrides come last. A .tofu file hides the .tf file of its name. */
export function configFiles(dir: string): string[] {
  const names = readdirSync(dir).sort();
  const isHidden = (name: string): boolean => {
    const twin = name.replace(/\.tf(\.json)?$/, '.tofu$1');
    return twin !== name && names.includes(twin);
  };
  const used = names.filter((name) => /^[^.#].*\.(tf|tofu)(\.json)?$/.test(name) && !isHidden(name));
  return [...used.filter((name) => !isOverride(name)), ...used.filter(isOverride)];
}

function isOverride(name: string): boolean {
  return /(^|_)override\.\w+(\.json)?$/.test(name);
}

/** Each folder is read once. */
export function configOf(
  dir: string,
  { configs, run }: { configs: Map<string, ModuleConfig>; run: Run },
): ModuleConfig {
  const config = configs.get(dir) ?? loadConfig(dir, run);
  configs.set(dir, config);
  return config;
}

/** As they are written. */
export function remoteModulesIn(configs: Iterable<ModuleConfig>): string[] {
  const calls = [...configs].flatMap(({ blocks }) => [...blocks.values()].filter(({ type }) => type === 'module'));
  return calls
    .map(({ attributes }) => ['source', 'version'].flatMap((name) => attributes.get(name) ?? []))
    .map((given) => given.map(({ expression }) => literalText(expression)).join(' '))
    .filter((pin) => !/^[./]/.test(pin));
}

function loadConfig(dir: string, run: Run): ModuleConfig {
  const config: ModuleConfig = { dir, blocks: new Map(), locals: new Map(), providers: [], moves: [], oldSyntax: [] };
  for (const name of configFiles(dir)) {
    const path = join(dir, name);
    const blocks = name.endsWith('.json')
      ? parseJsonBlocks(run.files.text(path))
      : checkedBlocks(readBody(path, run.files), isOverride(name));
    if (run.assumptions && !name.endsWith('.json')) for (const block of blocks) modernize(block, config.oldSyntax);
    for (const block of blocks) declare(config, block, isOverride(name));
  }
  // Terraform refuses a wrong type even where nothing uses the variable.
  for (const block of config.blocks.values()) if (block.type === 'variable') declaredType(block, run);
  return config;
}

function declare(config: ModuleConfig, block: Block, overrides: boolean): void {
  if (block.type === 'provider') config.providers.push(block);
  if (block.type === 'moved') config.moves.push(block);
  if (block.type === 'locals')
    for (const [name, attribute] of block.attributes) {
      if (!overrides) refuseSecond(`local.${name}`, config.locals.get(name), attribute.at);
      config.locals.set(name, attribute);
    }
  if (!PREFIXES.has(block.type)) return;
  const address = PREFIXES.get(block.type) + block.labels.join('.');
  const earlier = config.blocks.get(address);
  if (!overrides) refuseSecond(address, earlier, block.at);
  config.blocks.set(address, earlier ? overridden(earlier, block) : block);
}

function overridden(base: Block, override: Block): Block {
  const kept = base.blocks.filter(({ type }) => !override.blocks.some((block) => block.type === type));
  return {
    ...base,
    attributes: new Map([...base.attributes, ...override.attributes]),
    blocks: [...kept, ...override.blocks],
  };
}

function refuseSecond(address: string, earlier: { at: Location } | undefined, at: Location): void {
  if (earlier) throw syntaxFault(`${address} is already declared at ${formatLocation(earlier.at)}.`, at);
}
