import * as z from 'zod';
import { shorten } from '../../source/excerpts.js';
import { nearest } from '../../source/nearest.js';
import { defineKind, type Failure, flag, subject } from '../kind.js';
import { compare, compareText } from '../matching/match.js';
import { matcherOf, numberMatcher, textMatcher } from '../matching/matcher.js';
import { isMapping } from '../matching/precise.js';
import { type FileFacts, inspectFile } from '../probes.js';

const mode = matcherOf((value) => {
  if (typeof value !== 'string') return 'put the mode in quotes, as in "0644": YAML reads it as a number otherwise';
  return /^[0-7]{3,4}$/.test(value) ? undefined : 'expected an octal mode, such as "0644"';
});

const sha256 = matcherOf((value) =>
  /^[\da-f]{64}$/.test(`${value}`) ? undefined : 'expected 64 lower-case hex digits',
);

export const file = defineKind({
  keys: {
    file: subject(/^[/~][^\0]*$/, 'an absolute path').describe(
      'An absolute path, or ~user/path. A link is followed, except by `type: symlink` and `link_target`.',
    ),
  },
  asserts: {
    exists: flag,
    type: z.enum(['file', 'directory', 'symlink', 'socket', 'fifo', 'block', 'character']),
    mode: mode.describe('Octal, in quotes: "0644".'),
    owner: textMatcher.describe('A name. Here and in `group`, a bare number is compared with the id.'),
    group: textMatcher,
    size: numberMatcher.describe('In bytes.'),
    link_target: textMatcher.describe('Where the link points, as readlink prints it.'),
    sha256,
    content: textMatcher,
  },
  presence: 'exists',
  ask: (check) => [inspectFile(check.file, { read: check.content !== undefined, hash: check.sha256 !== undefined })],
  judge(check, [facts]) {
    const { file, link } = facts;
    const found = link === undefined ? file && `a ${file.type}` : `a link to ${link}`;
    if (check.exists === false) return found ? [{ message: `expected it not to exist, found ${found}` }] : [];
    if (!found) return [missing(check.file, facts)];

    const isAboutLink = check.type === 'symlink' || check.link_target !== undefined;
    if (isAboutLink && link === undefined) return [{ message: `expected a symlink, found ${found}` }];
    const ofLink = compare('link_target', link ?? '', check.link_target);
    const type = check.type === 'symlink' ? undefined : check.type;
    if (!file) {
      const ofTarget = [type, check.mode, check.owner, check.group, check.size, check.sha256, check.content];
      const needsTarget = !isAboutLink || ofTarget.some((assertion) => assertion !== undefined);
      return needsTarget ? [{ message: `it is ${found}, which does not exist` }] : ofLink;
    }
    const needsBytes = check.content !== undefined || check.sha256 !== undefined;
    if (needsBytes && file.type !== 'file') return [{ message: `expected a file with content, found a ${file.type}` }];
    return [
      ...ofLink,
      ...compare('type', file.type, type),
      ...compare('mode', file.mode, inFourDigits(check.mode)),
      ...compare('owner', /^\d+$/.test(`${check.owner}`) ? file.uid : file.owner, check.owner),
      ...compare('group', /^\d+$/.test(`${check.group}`) ? file.gid : file.group, check.group),
      ...compare('size', file.size, check.size),
      ...compare('sha256', file.sha256 ?? '', check.sha256),
      ...(file.content ? compareText('content', file.content, check.content) : []),
    ];
  },
});

function missing(path: string, { nearby }: FileFacts): Failure {
  const message = 'expected it to exist, but it does not';
  if (!nearby?.folder) return { message };
  const { folder, names } = nearby;
  const similar = nearest(path.slice(folder.length).split('/').find(Boolean) ?? '', names);
  const holds = similar ?? (shorten(names.join(', '), 200) || 'nothing');
  return { message, evidence: `${folder} has ${holds}` };
}

/** Pads each whole mode in a matcher: "644" is "0644". A part of a mode stays as it is. */
function inFourDigits<T>(matcher: T): T {
  if (typeof matcher === 'string') return matcher.padStart(4, '0') as T;
  if (Array.isArray(matcher)) return matcher.map(inFourDigits) as T;
  if (!isMapping(matcher)) return matcher;
  const isPart = (key: string): boolean => /^(contains|starts_with|ends_with|matches)$/.test(key);
  const entries = Object.entries(matcher).map(([key, operand]) => [key, isPart(key) ? operand : inFourDigits(operand)]);
  return Object.fromEntries(entries);
}
