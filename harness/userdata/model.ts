import type { Location } from '../source/location.js';
import type { MappedText } from '../source/mapped-text.js';
import type { CloudName, Payload } from '../source/payload.js';
import {
  type ConfigPath,
  type ConfigValue,
  holdsJinja,
  locatePath,
  type MapNode,
  nodeAt,
  plainMap,
} from './config-node.js';
import { readFiles, type WrittenFile } from './files.js';
import { hasStandIn, type JinjaSketch, sketchJinja } from './jinja/jinja.js';
import { applyJsonPatch } from './json-patch.js';
import { Budget, LimitError } from './limits.js';
import { DEFAULT_MERGE_RULE, type MergeLoss, type MergeRule, mergeConfig, readMergeRule } from './merge.js';
import { ARCHIVE, BOOTHOOK, CLOUD_CONFIG, HANDLED_TYPES, JINJA, JSON_PATCH, SCRIPT, sniffType } from './part-types.js';
import { type RawPart, type Unpacked, unpackPayload } from './parts.js';
import { readScripts, type Script } from './scripts.js';
import { readYaml, type YamlReading } from './yaml/yaml.js';

/** What cloud-init will make of a payload. Where jinja has branches, this is the first of each. */
export interface UserData extends Omit<Unpacked, 'parts'> {
  payload: Payload;
  parts: Part[];
  config: MergedConfig;
  files: WrittenFile[];
  scripts: Script[];
  /** The same payload with jinja's later `elif` and `else` branches taken. */
  otherBranches: UserData[];
  /** Some of the config cannot be seen from the host: an `#include`, a part handler, or YAML that jinja writes. */
  incomplete: boolean;
  /** The limit that the payload is past. The model is then empty. */
  refusal?: { message: string; location: Location };
}

export interface Part extends RawPart {
  /** For a jinja template, the type of what it renders to. */
  type: string;
  /** What the handler gets: `text`, or the sketch of a jinja template. */
  body: MappedText;
  jinja?: JinjaSketch;
  yaml?: YamlReading;
  /** This part's own cloud-config. */
  config?: MapNode;
  /** The merge rule that the part gives, if it gives one. */
  mergeRule?: MergeRule;
  losses: MergeLoss[];
  /** Why cloud-init makes no use of it. */
  dropped?: 'type' | 'jinja-header' | 'jinja' | 'yaml' | 'not-a-map' | 'merge-rule' | 'patch';
  /** Only the guest can tell what it holds. */
  opaque?: boolean;
}

export interface MergedConfig {
  root: MapNode;
  /** Plain values, with jinja expressions as they were written. */
  value: Record<string, ConfigValue>;
  /** The line of a key or list item, as in `locate(['packages', 1])`, or of as much of the path as exists. */
  locate(path: ConfigPath): Location | undefined;
  /** Whether there is a jinja expression at or below `path`. */
  hasJinja(path: ConfigPath): boolean;
}

/** Limit: branches of a jinja template's `if` blocks that are read. */
const MAX_BRANCHES = 4;

/** Never throws on bad user-data: what is wrong with it is in the model. */
export async function readUserData(payload: Payload, cloud: CloudName): Promise<UserData> {
  try {
    const budget = new Budget();
    const unpacked = budget.timed(() => unpackPayload(payload, cloud, budget));
    const userData = await readBranch(payload, unpacked, 0, budget);
    const branches = Math.min(MAX_BRANCHES, Math.max(1, ...userData.parts.map((part) => part.jinja?.branches ?? 1)));
    for (let branch = 1; branch < branches; branch++) {
      userData.otherBranches.push(await readBranch(payload, unpacked, branch, budget));
    }
    return userData;
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    const empty = await readBranch(payload, { parts: [], mime: false, mimeDefects: [] }, 0, new Budget());
    return {
      ...empty,
      incomplete: true,
      refusal: { message: error.message, location: error.location ?? payload.origin },
    };
  }
}

async function readBranch(payload: Payload, unpacked: Unpacked, branch: number, budget: Budget): Promise<UserData> {
  const parts = budget.timed(() => unpacked.parts.map((part) => readPart(part, branch, budget)));
  let root: MapNode = { kind: 'map', location: payload.origin, entries: new Map() };
  for (const part of parts) {
    if (part.type === JSON_PATCH && !part.dropped) {
      const patched = await applyJsonPatch(root, part.body.text, part.location, budget);
      if (patched) root = patched;
      else part.dropped = 'patch';
    } else if (part.config && !part.dropped) {
      const { config, mergeRule = DEFAULT_MERGE_RULE } = part;
      const { merged, losses } = budget.timed(() => mergeConfig(root, config, mergeRule));
      root = merged;
      part.losses = losses;
    }
  }
  const files = readFiles(root, payload, budget);
  const config: MergedConfig = {
    root,
    value: plainMap(root),
    locate: (path) => locatePath(root, path),
    hasJinja(path): boolean {
      const node = nodeAt(root, ...path);
      return node !== undefined && holdsJinja(node);
    },
  };
  const scripts = budget.timed(() => readScripts(parts, root, files));
  const incomplete = parts.some((part) => part.opaque);
  return { ...unpacked, payload, parts, config, files, scripts, otherBranches: [], incomplete };
}

function readPart(raw: RawPart, branch: number, budget: Budget): Part {
  const part: Part = { ...raw, body: raw.text, losses: [] };
  if (raw.type === JINJA) {
    const header = /^##[ \t]*template:[ \t]*jinja[ \t\r]*\n/i.exec(raw.text.text)?.[0];
    if (!header) return { ...part, dropped: 'jinja-header' };
    part.jinja = sketchJinja(raw.text.slice(header.length), branch, budget);
    part.body = part.jinja.text;
    if (part.jinja.error) return { ...part, dropped: 'jinja' };
    const type = sniffType(part.body.text) ?? '';
    if (hasStandIn(part.body.text.trimStart().charAt(0))) return { ...part, opaque: true };
    if (![CLOUD_CONFIG, SCRIPT, BOOTHOOK].includes(type)) return { ...part, dropped: 'type' };
    part.type = type;
  }
  if (!HANDLED_TYPES.includes(part.type)) return { ...part, dropped: 'type' };
  if (part.type === CLOUD_CONFIG || part.type === ARCHIVE) return readConfigPart(part, budget);
  return { ...part, opaque: part.type.startsWith('text/x-include') || part.type === 'text/part-handler' };
}

function readConfigPart(part: Part, budget: Budget): Part {
  const yaml = readYaml(part.body, part.location, { jinja: Boolean(part.jinja), budget });
  const { root, error, source } = yaml;
  if (part.jinja && root?.kind !== 'map') {
    // An expression that starts a line may render to whole keys or items, which no stand-in can imitate.
    const writesYaml = /^ *[\ue000-\ue07f]/m.test(source.text) && (!error || error.kind === 'syntax');
    if (writesYaml) return { ...part, opaque: true };
  }
  if (error) return { ...part, yaml, dropped: 'yaml' };
  if (root?.kind !== 'map' || part.type === ARCHIVE) return { ...part, yaml, dropped: 'not-a-map' };
  const rule = readMergeRule(root, part.mergeType?.value);
  if (!rule) return { ...part, yaml, config: root, dropped: 'merge-rule' };
  return { ...part, yaml, config: root, mergeRule: Object.keys(rule).length ? rule : undefined };
}
