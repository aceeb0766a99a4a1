import { defineConfig } from 'vitest/config';

const booting = { testTimeout: 300_000, hookTimeout: 600_000, maxConcurrency: 3 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: 'test/support/build.ts',
    projects: [
      { test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/{e2e,full}/**'], testTimeout: 60_000 } },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], ...booting } },
      { test: { name: 'full', include: ['test/full/**/*.test.ts'], ...booting } },
    ],
  },
});
