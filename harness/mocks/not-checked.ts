// What a mock answered without knowing the truth.
import type { SourceLine } from '../clouds/source-lines.js';
import { type Finding, newFinding } from '../source/finding.js';
import { itemsAt, jsonOf } from '../userdata/config-node.js';
import type { UserData } from '../userdata/model.js';
import { listedPackages } from './arrival.js';
import type { Mocks } from './mocks.js';
import type { MockUse } from './use.js';

export function notChecked(mocks: Mocks, use: MockUse): string[] {
  const { early = [], foreignKeys = [] } = use;
  const snaps = acceptedSnaps(mocks, use);
  return [
    ...early
      .filter((name) => mocks.soughtCommands.includes(name))
      .map(
        (name) =>
          `not checked: what the config does where \`${name}\` is missing, since its mock was there from the start; \`comes_with\` says what brings it`,
      ),
    ...(snaps.length > 0 ? [`not checked: whether the store has the snap ${snaps.join(', ')}`] : []),
    ...foreignKeys.map(
      (url) => `not checked: whether the config's key for ${url} is the one that its vendor signs with`,
    ),
  ];
}

/** Ubuntu's cloud-init tries a name that apt lacks as a snap, so a mock of snap would hide any misspelt package. */
export function unknownPackages(
  mocks: Mocks,
  use: MockUse,
  userData: UserData,
  lines: readonly SourceLine[],
): Finding[] {
  const plain = listedPackages(userData, (manager) => typeof manager !== 'string');
  const snaps = listedPackages(userData, (manager) => manager === 'snap');
  const wordsOf = ({ text }: SourceLine): string[] => text.split(/[^\w.+-]+/);
  const ofSnapCommands = lines.map(wordsOf).flatMap((words) => (words.includes('snap') ? words : []));
  return acceptedSnaps(mocks, use)
    .filter((name) => plain.includes(name) && !snaps.includes(name) && !ofSnapCommands.includes(name))
    .map((name) => {
      const index = itemsAt(userData.config.root, 'packages').findIndex((item) => jsonOf(item).includes(`"${name}`));
      const message = `apt has no package \`${name}\`, and the mock of snap, which was asked instead, takes any name`;
      return newFinding('mock-missing', userData.config.locate(['packages', index]), message, {
        fix: 'Check its name. If it is a snap, list it under `snap:`, or mock snap with a script that knows the names.',
      });
    });
}

function acceptedSnaps({ takesAnySnap }: Mocks, { calls }: MockUse): string[] {
  const installs = (takesAnySnap ? (calls.snap?.first ?? []) : []).filter((args) => args.startsWith('install '));
  const words = installs.flatMap((args) =>
    args
      .replace(/--(channel|revision) \S+/g, '')
      .split(' ')
      .slice(1),
  );
  return [...new Set(words)].filter((word) => /^\w[\w+.-]*$/.test(word));
}
