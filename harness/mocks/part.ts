import { guestFile } from '../agent/guest-files.js';
import { GUEST_HOME, type OverlayFile } from '../agent/overlay.js';
import type { Location } from '../source/location.js';
import type { UserData } from '../userdata/model.js';
import type { Fixtures } from './fixtures.js';
import { parseUrlPattern, type UrlPattern } from './url-pattern.js';

/** What every user of the guest may read. guest/standin/mocks/install.py knows it too. */
export const PUBLIC_HOME = `${GUEST_HOME}/mocks`;

export type MockKind = 'urls' | 'apt' | 'commands';

/** What a mock is read with. */
export interface MockContext {
  fixtures: Fixtures;
  userData: UserData;
  /** All of the user-data's text. */
  text: string;
  /** Where the scenario has this path below its `mocks` key. */
  locate(...path: PropertyKey[]): Location | undefined;
}

/** Which URLs get which answer, as guest/standin/mocks/mocks.py reads it. */
export interface Route {
  /** Its mock, by `idOf`. */
  mock: string;
  url: UrlPattern;
  pattern: string;
  answer: object;
}

/** What one kind of mock adds to a guest. */
export interface MockPart {
  routes?: Route[];
  files?: OverlayFile[];
  /** Further keys of mocks.json. */
  settings?: object;
}

/** One of guest/mock_programs/, under this name. */
export function guestProgram(name: string, source = name): OverlayFile {
  const content = `#!/usr/bin/python3 -IS\n${guestFile(`mock_programs/${source}.py`)}`;
  return { path: `${PUBLIC_HOME}/${name}`, content, mode: 0o755 };
}

export function idOf(kind: MockKind, key: string): string {
  return `${kind} ${key}`;
}

/** For a URL that the schema has accepted. */
export function urlOf(text: string): UrlPattern {
  const url = parseUrlPattern(text);
  if (typeof url === 'string') throw new Error(url);
  return url;
}
