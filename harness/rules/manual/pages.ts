// The rules' words are apart from the catalogue, so that only SARIF and `make docs` load them.
import { audit } from './audit.js';
import { boot } from './boot.js';
import { checks } from './checks.js';
import { clouds } from './clouds.js';
import { delivery } from './delivery.js';
import { deployment } from './deployment.js';
import { lint } from './lint.js';
import { mocks } from './mocks.js';
import type { Entry, Page } from './page.js';
import { render } from './render.js';
import { run } from './run.js';

/** Each is a file of docs/rules/. */
export const RULE_PAGES: Record<string, Page> = {
  render,
  lint,
  delivery,
  boot,
  audit,
  clouds,
  deployment,
  mocks,
  checks,
  run,
};

export const ENTRIES: readonly [id: string, entry: Entry][] = Object.values(RULE_PAGES)
  .flatMap(({ sections }) => Object.values(sections))
  .flatMap((section) => Object.entries(section));
