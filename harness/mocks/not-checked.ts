// What a mock answered without knowing the truth.
import type { Mocks } from './mocks.js';
import type { MockUse } from './use.js';

export function notChecked(mocks: Mocks, use: MockUse): string[] {
  const { early = [], foreignKeys = [] } = use;
  const snaps = askedSnaps(use);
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

function askedSnaps({ calls }: MockUse): string[] {
  const installs = (calls.snap?.first ?? []).filter((args) => args.startsWith('install '));
  const words = installs.flatMap((args) =>
    args
      .replace(/--(channel|revision) \S+/g, '')
      .split(' ')
      .slice(1),
  );
  return [...new Set(words)].filter((word) => /^\w[\w+.-]*$/.test(word));
}
