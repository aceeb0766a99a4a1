import { lastLines } from '../../source/excerpts.js';
import type { Finding } from '../../source/finding.js';
import type { History } from '../history/history.js';
import { keysOf } from './attribution.js';
import { causeIn } from './causes.js';
import { bootFinding } from './findings.js';
import { findKey, findNamedValue } from './mentions.js';
import { type Problem, wordsOfProblem } from './problems.js';

const UNKNOWN_TO_APT =
  /^E: (?:Unable to locate package (\S+)|Package '(\S+)' has no installation candidate|Version '\S+' for '(\S+)' was not found)/gm;
const APT_TROUBLE = /^(E|W|Err|dpkg):|^ +(Could not|Temporary failure|Unable to|Connection|\d{3} )|Depends: /;
const MOST_LINES = 12;

/** What went wrong with `packages`, `package_update` or `package_upgrade`. */
export function explainPackages(problems: readonly Problem[], { userData, facts }: History): Finding[] {
  const words = [...new Set(problems.map(wordsOfProblem))].join('\n');
  const output = outputOfModule(facts?.output ?? '');
  const trouble = output
    .split('\n')
    .filter((line) => APT_TROUBLE.test(line))
    .slice(0, MOST_LINES)
    .join('\n');
  const locate = (text: string): ReturnType<typeof findKey> => findNamedValue(userData, ['packages'], text);
  const fallback = findKey(userData, keysOf('package_update_upgrade_install')) ?? userData.payload.origin;

  const listed = /Failed to install the following packages: (.*?)\. See/.exec(words)?.[1] ?? '';
  const names = [
    ...[...listed.matchAll(/'([^'=]+)[^']*'/g)].map(([, name = '']) => name),
    ...[...output.matchAll(UNKNOWN_TO_APT)].map((match) => match.slice(1).find(Boolean) ?? '').filter(locate),
  ];
  const unknown = [...new Set(names)].map((name) =>
    bootFinding(
      'package-not-found',
      locate(name) ?? fallback,
      `the package \`${name}\` was not found in this release, or not in that version`,
      {
        evidence: trouble,
        fix: 'check its name and its apt source',
      },
    ),
  );
  if (unknown.length > 0) return unknown.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));

  const cause = causeIn(output + words);
  const broken = /^Errors were encountered while processing:\n((?: .*\n)+)/m.exec(output)?.[1] ?? '';
  const isUpdate = problems[0]?.text.startsWith('Package update failed');
  const source = isUpdate ? findNamedValue(userData, ['apt'], trouble) : undefined;
  const what = isUpdate
    ? 'updating the package lists'
    : problems[0]?.text.startsWith('Package upgrade')
      ? 'upgrading the packages'
      : 'installing the packages';
  const location = source ?? locate(broken) ?? locate(trouble) ?? fallback;
  const evidence =
    (broken ? lastLines(output.slice(0, output.indexOf('Errors were encountered'))) : trouble) || lastLines(words);
  return [
    bootFinding('package-failed', location, `${what} failed${cause ? `: ${cause.why}` : ''}`, {
      evidence,
      fix: cause?.fix,
    }),
  ];
}

/** The module is the first of the last stage, and cloud-init echoes its failure to the same log. */
function outputOfModule(output: string): string {
  const end = output.search(/Running module package.update.upgrade.install .* failed/);
  const before = end < 0 ? output : output.slice(0, end);
  return before.slice(Math.max(0, before.lastIndexOf("running 'modules:final'")));
}
