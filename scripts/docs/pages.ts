import { apiPage } from './api.js';
import { cliPage } from './cli.js';
import { limitsPage } from './limits.js';
import { rulePages } from './rules.js';
import { checksPage, resultPage, scenarioPage } from './schemas.js';
import { supportedPage } from './supported.js';

/** The manual's reference, by path. `make docs` saves it. */
export function referencePages(): Record<string, string> {
  return {
    'docs/reference/api.md': apiPage(),
    'docs/reference/checks.md': checksPage(),
    'docs/reference/cli.md': cliPage(),
    'docs/reference/limits.md': limitsPage(),
    'docs/reference/result.md': resultPage(),
    'docs/reference/scenario.md': scenarioPage(),
    'docs/reference/supported.md': supportedPage(),
    ...rulePages(),
  };
}
