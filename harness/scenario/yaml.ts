import { type Document, isAlias, isNode, isScalar, isSeq, type Node, type Pair, parseDocument, visit } from 'yaml';
import { messageOf, UsageError } from '../source/errors.js';
import { MappedText } from '../source/mapped-text.js';
import { yamlExcess } from '../source/yaml-limits.js';
import type { Layer } from './merge.js';

/** Limit: a scenario file, also with its aliases expanded. */
export const MAX_BYTES = 1024 * 1024;
/** Limit: aliases in a scenario file. */
const MAX_ALIASES = 1000;

/** What a parser's message does not give away. */
const UNSEEN_CAUSES: [RegExp, string][] = [
  [/\r(?!\n)/, 'a line ends in a carriage return alone: save the file with LF or CRLF line ends'],
  [/^```/m, 'remove the ``` lines around the YAML'],
  [
    /(?:^ *|:|^ *-)[\u00a0\u2007\u202f]/m,
    'it has no-break spaces, as text from a web page does: replace them with spaces',
  ],
];

/** The pairs of each map, by their keys. */
type PairIndex = Map<unknown, Map<string, Pair>>;

interface Problem {
  reason: string;
  offset: number;
}

/** The plain value of a scenario file's text, and where each of its keys is. */
export function parseScenarioYaml(text: string, file: string): Omit<Layer, 'folder'> {
  const source = MappedText.verbatim(text, file);
  const refuse = (message: string, offset: number, fix?: string): never => {
    throw new UsageError(message, { location: source.locate(offset), fix });
  };
  const excess = yamlExcess(text);
  if (excess) refuse(`the scenario ${excess.reason}`, excess.offset);

  const document = parseDocument(text, {
    merge: true,
    uniqueKeys: false,
    resolveKnownTags: false,
    prettyErrors: false,
    logLevel: 'error',
  });
  const [error] = [...document.errors, ...document.warnings];
  if (error) refuse(`not valid YAML: ${error.message}`, error.pos[0], unseenCause(text));
  const { pairs, problem = aliasExcess(document) } = indexKeys(document);
  if (problem) refuse(`not valid YAML: ${problem.reason}`, problem.offset, unseenCause(text));
  try {
    return {
      value: document.toJS({ maxAliasCount: -1 }),
      locate: (keys) => source.locate(find(document, pairs, keys).offset),
      isBlank(keys): boolean {
        const { node } = find(document, pairs, keys);
        return node === null || (isScalar(node) && node.source === '');
      },
    };
  } catch (error) {
    throw new UsageError(`not valid YAML: ${messageOf(error)}`, { location: { file } });
  }
}

function unseenCause(text: string): string | undefined {
  return UNSEEN_CAUSES.find(([pattern]) => pattern.test(text))?.[1];
}

/** The library's own look-up of keys, and its search for repeated ones, take quadratic time. */
function indexKeys(document: Document): { pairs: PairIndex; problem?: Problem } {
  const pairs: PairIndex = new Map();
  let problem: Problem | undefined;
  visit(document, {
    Map(_, map): void {
      const byKey = new Map<string, Pair>();
      pairs.set(map, byKey);
      for (const pair of map.items) {
        if (!isScalar(pair.key)) continue;
        const key = pair.key.source ?? '';
        const [offset] = rangeOf(pair.key);
        if (byKey.has(key)) problem ??= { reason: `Map keys must be unique, and "${key}" is set twice`, offset };
        if (pair.key.type === 'PLAIN' && /^\s/.test(key)) problem ??= { reason: 'only spaces can indent', offset };
        byKey.set(key, pair);
      }
    },
  });
  return { pairs, problem };
}

/** Measures the text that the aliases stand for, without making it. */
function aliasExcess(document: Document): Problem | undefined {
  const anchors = new Map<string, Node>();
  const uses: { offset: number; size: number }[] = [];
  let total = 0;
  let problem: Problem | undefined;
  visit(document, {
    Node(_, node): symbol | undefined {
      if (node.anchor) anchors.set(node.anchor, node);
      if (!isAlias(node)) return undefined;
      const [offset] = rangeOf(node);
      const [start, end] = rangeOf(anchors.get(node.source));
      const inner = uses.filter((use) => use.offset >= start && use.offset < end);
      // An alias inside its own anchor has no end.
      const size = offset < end ? Number.POSITIVE_INFINITY : inner.reduce((sum, use) => sum + use.size, end - start);
      total += size;
      if (uses.push({ offset, size }) <= MAX_ALIASES && total <= MAX_BYTES) return undefined;
      problem = { reason: `its aliases expand past the limit of 1 MiB or ${MAX_ALIASES} uses`, offset };
      return visit.BREAK;
    },
  });
  return problem;
}

function rangeOf(node?: Node): [start: number, end: number] {
  const [start = 0, end = 0] = node?.range ?? [];
  return [start, end];
}

/** A key's own offset and value, or those of the nearest key above it. */
function find(document: Document, pairs: PairIndex, keys: readonly PropertyKey[]): { offset: number; node: unknown } {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of keys) {
    const pair = pairs.get(node)?.get(String(key));
    const place = pair ? pair.key : isSeq(node) && node.items[Number(key)];
    if (!isNode(place)) break;
    [offset] = rangeOf(place);
    node = pair ? pair.value : place;
  }
  return { offset, node };
}
