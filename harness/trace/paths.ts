// Ties each path that a shell used to the command that names it, however the script spells it.
import { posix } from 'node:path';
import { fits } from '../source/fits.js';
import { remembering } from '../source/remembering.js';
import type { Site } from './flow/graph.js';
import { GAP, literalsOf, patternOf } from './patterns.js';
import type { PathUse } from './records.js';
import type { Step } from './steps.js';

const TAKES_A_PATH = /^(cd|pushd|\.|source)$/;
const TESTS_A_FILE = /\s-([b-hkprsuwxGLNOS]|nt|ot|ef)\s/;

export function addPaths(steps: readonly Step[], uses: readonly PathUse[]): void {
  if (uses.length === 0) return;
  const bySite = new Map<Site, { step: Step; from: number }[]>();
  for (const [index, step] of steps.entries()) {
    const before = steps[index - 1];
    // dash opens a command's files before it forks.
    const from = before ? Math.min(before.endedAt ?? before.startedAt, step.startedAt) : 0;
    const times = bySite.get(step.site) ?? [];
    bySite.set(step.site, times);
    times.push({ step, from });
  }
  const atLine = new Map<number, Site[]>();
  for (const { line, time, path, writes = false } of uses) {
    const sites = atLine.get(line) ?? [...bySite.keys()].filter((site) => isAt(site, line));
    atLine.set(line, sites);
    const [latest] = sites
      .filter((site) => patternsOf(site)[writes ? 'written' : 'read'].some((pattern) => fits(path, pattern)))
      .flatMap((site) => bySite.get(site)?.findLast(({ from }) => from <= time) ?? [])
      .sort((a, b) => b.from - a.from);
    latest?.step.paths.push({ path: posix.resolve('/', path), writes });
  }
}

function isAt({ lines, alsoAt }: Site, line: number): boolean {
  return [lines, alsoAt].some((range) => range && range[0] <= line && line <= range[1]);
}

/** Each begins with a gap, for the working folder. */
const patternsOf = remembering(({ node, words, source }: Site) => {
  const [name = '', ...args] = words;
  const targets = (operators: RegExp): string[] =>
    ('redirects' in node ? node.redirects : []).flatMap((it) =>
      it.type === 'Redirect' && it.target && operators.test(it.operator) ? patternOf(it.target) : [],
    );
  const isTest = node.type === 'TestCommand' || name === '[' || name === 'test';
  const testsFile = isTest && TESTS_A_FILE.test(source.text.slice(node.pos, node.end));
  const operands = testsFile ? [GAP] : TAKES_A_PATH.test(name) ? args : [];
  const ofPaths = (patterns: string[]): string[][] => patterns.map((pattern) => literalsOf(GAP + pattern));
  return { written: ofPaths(targets(/^(&?>>?|>\||<>)$/)), read: ofPaths([...targets(/^<$/), ...operands]) };
});
