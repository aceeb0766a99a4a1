// What a failure may have been for want of. These are only leads: the guest is asked whether it has each.

import { posix } from 'node:path';
import type { Thing } from '../../distros/contents.js';
import { packageOutput } from '../../distros/distros.js';
import { SELINUX_SWITCH } from '../../distros/red-hat.js';
import { unitsOf } from '../../lint/image/absent.js';
import { does, NOT_FOUND, WRAPPERS } from '../../shell/programs.js';
import { type Finding, saidAbout } from '../../source/finding.js';
import { pathsIn } from '../../source/guest-paths.js';
import type { RanCommand } from '../history/commands.js';

const UNKNOWN_PACKAGE = packageOutput('unknown', 'g');
const NOT_INSTALLED = /Failed to install the following packages: (.*?)\. See/;
const SYSTEM_PROGRAM = /^(\/usr)?\/s?bin\/[^/]+$/;

/** The first group that matches is the name. */
const COMPLAINTS: [Thing['kind'], RegExp][] = [
  [
    'program',
    /(?<![\w./+-])([\w.+-]+)(?:: (?:command )?not found| is not installed)|No such file or directory: b?'([\w.+-]+)'/g,
  ],
  ['unit', /\bUnit (?:file )?([\w@.-]+\.\w+),? (?:not found|not loaded|does not exist|could not be found)/g],
  ['user', /(?:\buser:?|getpwnam\(\): name not found:) \W{0,2}(?!or\b)([\w-]+)/g],
  ['group', /(?:(?<!user or )\bgroup:?|getgrnam\(\): name not found:) \W{0,2}(?:[\w-]+:)?([\w-]+)/g],
];

/** `failed` are the commands that failed at the finding's line. */
export function thingsMissedBy(finding: Finding, failed: readonly RanCommand[]): Thing[] {
  const { subject } = finding;
  const said = saidAbout(finding);
  // What a command complains of is more exact than all that it was given.
  const silent = said ? [] : failed;
  const paths = pathsIn([said, ...silent.flatMap(({ args }) => args), said ? '' : textOf(finding)].join('\n'));
  const programs = [
    ...failed.filter(mayNotHaveStarted).map(({ program }) => program),
    ...paths.filter((path) => SYSTEM_PROGRAM.test(path)).map((path) => posix.basename(path)),
    ...(subject?.kind === 'package' && subject.isSnap ? ['snap'] : []),
  ];
  const named = (kind: Thing['kind'], names: readonly string[]): Thing[] => names.map((name) => ({ kind, name }));
  return [
    ...named('program', programs),
    ...named('package', unknownPackages(finding)),
    ...named('unit', silent.flatMap(unitsOf)),
    ...COMPLAINTS.flatMap(([kind, pattern]) => named(kind, namesIn(said, pattern))),
    ...named('path', failed.some((command) => does(command, 'needsSelinux')) ? [SELINUX_SWITCH] : paths),
  ];
}

/** A wrapper such as sudo has a status of its own for a program that it cannot find. */
function mayNotHaveStarted(command: RanCommand): boolean {
  const { args, end } = command.process ?? {};
  const isWrapped = WRAPPERS.has(posix.basename(args?.[0] ?? ''));
  return !does(command, 'isBuiltin') && (!args || isWrapped || end?.status === NOT_FOUND);
}

/** With its redirections, which the arguments lack. */
function textOf({ subject }: Finding): string {
  return subject?.kind === 'command' ? subject.text : '';
}

/** Each as `name=version` where only that version is unknown. */
export function unknownPackages(finding: Finding): string[] {
  const { subject } = finding;
  const said = saidAbout(finding);
  // What cloud-init says of its own call goes first, since the output beside it may be of later ones.
  const listed = NOT_INSTALLED.exec(said)?.[1];
  const names =
    subject?.kind === 'package' && subject.missing
      ? [subject.missing]
      : namesIn(listed ?? said, listed ? /'([^']+)'/g : UNKNOWN_PACKAGE);
  const versions = [...said.matchAll(/Version '(\S+)' for '(\S+)'/g)];
  return names.map((name) => [name, ...(versions.find(([, , of]) => of === name)?.slice(1, 2) ?? [])].join('='));
}

function namesIn(text: string, pattern: RegExp): string[] {
  return Array.from(text.matchAll(pattern), (match) => match.slice(1).find(Boolean) ?? '');
}
