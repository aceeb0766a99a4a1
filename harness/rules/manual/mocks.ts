import type { Page } from './page.js';

export const mocks = {
  title: 'Rules: mocks',
  about: "Findings about a scenario's [mocks](../mocks.md).",
  sections: {
    Rules: {
      'mock-missing': [
        'A mocked host was asked for something that no mock covers, and the real host could not be reached. What pip, npm and apt only look for, such as a newer pip, does not count. Also a request that went round its mock, by a proxy or another DNS server.',
        'Paste the lines that the finding gives, and supply the file. Use `{status: 404}` if the real host has nothing there.',
      ],
      'mock-failed': [
        "The mocks' server was not running at the end, a mock could not be served, or a client did not trust the CA.",
        'The evidence has the cause. Mock a client that has its own list of CAs under `commands`.',
      ],
      'mock-unused': [
        'Nothing asked for this mock. After an error it is only a note, since the run may have ended before its turn.',
        'Remove it, or check its scheme, host and path.',
      ],
    },
  },
} satisfies Page;
