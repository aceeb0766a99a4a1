import { readFile, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { messageOf, UsageError } from '../source/errors.js';
import { displayPath } from '../source/location.js';
import type { Scenario } from './scenario.js';
import { validateScenario } from './validate.js';

const MOST_BYTES = 1024 * 1024;
const SCENARIO_FILE = /^(?:(.+)\.)?scenario\.ya?ml$/;

export function isScenarioFile(path: string): boolean {
  return SCENARIO_FILE.test(basename(path));
}

/** `web.scenario.yaml` and `web/scenario.yaml` are both "web". */
export function scenarioName(path: string): string {
  return SCENARIO_FILE.exec(basename(path))?.[1] ?? basename(dirname(path));
}

export async function readScenarioFile(path: string): Promise<Scenario> {
  const file = displayPath(path);
  const lines = new LineCounter();
  const document = parseDocument(await readText(path), { lineCounter: lines, prettyErrors: false, logLevel: 'error' });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const reason = problem.code === 'RESOURCE_EXHAUSTION' ? 'it is nested too deeply' : problem.message;
    throw new UsageError(`not valid YAML: ${reason}`, { location: { file, line: lines.linePos(problem.pos[0]).line } });
  }

  const locate: Scenario['locate'] = (keys) => ({ file, line: lines.linePos(offsetOf(document, keys)).line });
  const settings = validateScenario(plainValue(document, file), locate);
  return { name: scenarioName(path), settings, baseDir: dirname(path), path, locate };
}

async function readText(path: string): Promise<string> {
  const location = { file: displayPath(path) };
  try {
    if ((await stat(path)).size > MOST_BYTES) throw new Error('it is larger than the limit of 1 MiB');
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    if (error instanceof TypeError) throw new UsageError('not UTF-8 text', { location, fix: 'save the file as UTF-8' });
    throw new UsageError(`cannot read the scenario: ${messageOf(error)}`, { location });
  }
}

function plainValue(document: Document, file: string): unknown {
  try {
    const value: unknown = document.toJS({ maxAliasCount: 1000 });
    // An alias inside its own anchor makes a value without end.
    JSON.stringify(value);
    return value;
  } catch (error) {
    const reason = /Excessive alias|circular/.test(messageOf(error))
      ? 'its aliases expand past the limit of 1000 uses'
      : messageOf(error);
    throw new UsageError(`not valid YAML: ${reason}`, { location: { file } });
  }
}

function offsetOf(document: Document, keys: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of keys) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    const place = pair ? pair.key : isSeq(node) && node.items[Number(key)];
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
  }
  return offset;
}
