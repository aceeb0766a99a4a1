import { PACKAGE_MANAGERS } from '../../distros/distros.js';
import { NOT_FOUND } from '../../shell/programs.js';
import { nearest } from '../../source/nearest.js';
import { CannotTell, defineKind, flag, outputOf, subject } from '../kind.js';
import { compare } from '../matching/match.js';
import { matcherOf } from '../matching/matcher.js';
import { inspectFile, runProgram } from '../probes.js';

const version = matcherOf((value) =>
  typeof value === 'string' ? undefined : 'put the version in quotes: YAML reads 1.20 as the number 1.2',
);

export const packageKind = defineKind({
  keys: {
    package: subject(/^[a-zA-Z\d][\w+.-]*(:\w+)?$/, 'the name of a package').describe(
      'A deb, an rpm or a snap. A name that a package provides counts as installed, with no version.',
    ),
  },
  asserts: {
    installed: flag,
    version: version.describe(
      'gt, gte, lt and lte compare as the package manager does, with an epoch or a revision only if you write one. A bare version is the whole one.',
    ),
  },
  presence: 'installed',
  ask: (check) => [
    inspectFile(`/snap/${check.package}/current/meta/snap.yaml`, { read: true }),
    // The guest tells which it has: `env` turns a missing program into a status.
    ...PACKAGE_MANAGERS.map(({ list }) => runProgram(['env', ...list])),
  ],
  judge(check, [snap, ...listings]) {
    const at = listings.findIndex((listing) => listing?.exit !== NOT_FOUND);
    const manager = PACKAGE_MANAGERS[at];
    if (!manager) throw new CannotTell('the guest has no package manager that is known');
    const [name = '', architecture] = check.package.split(':');
    const lines = outputOf(manager.list[0], listings[at] ?? null).split('\n');
    const rows = lines
      .filter((line) => line.includes(name))
      .map((line) => line.split('\t'))
      .filter(([, its]) => !architecture || its === architecture || its === 'all');
    const installed = rows.filter(([, , status = '']) => manager.installedStatus.test(status));
    const provider = installed.find((row) => row[4]?.split(', ').some((entry) => entry.split(' ')[0] === name));
    const snapVersion = snap.file?.content && (/^version: *['"]?([^'"\n]*)/m.exec(snap.file.content.text)?.[1] ?? '');
    const actual = installed.find(([its]) => its === name)?.[3] ?? snapVersion;
    const found = actual === undefined ? provider && `${provider[0]} provides it` : `version ${actual} is`;

    if (check.installed === false) return found ? [{ message: `expected it not to be installed, but ${found}` }] : [];
    if (!found) {
      const status = rows.find(([its]) => its === name)?.[2];
      const names = lines.map((line) => line.split('\t')[0] ?? '');
      const similar = nearest(name, names);
      const evidence = status ? `the guest has it as ${status}` : similar && `the guest knows ${similar}`;
      return [{ message: 'expected it to be installed, but it is not', evidence }];
    }
    if (actual === undefined) return check.version === undefined ? [] : [{ message: `it has no version: ${found}` }];
    return compare('version', actual, check.version, (value, bound) => manager.compareVersions(`${value}`, `${bound}`));
  },
});
