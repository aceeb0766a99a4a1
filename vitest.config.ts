import { defineConfig } from 'vitest/config';
import { SANDBOX_ONLY } from './scripts/sandbox-only.mjs';

const { MULTIPASS_SERVER_ADDRESS: _, ...allButMultipass } = SANDBOX_ONLY;
const env = process.env.BOOTCHECK_TEST_BACKEND === 'multipass' ? allButMultipass : SANDBOX_ONLY;

const booting = { env, testTimeout: 300_000, hookTimeout: 600_000, maxConcurrency: 3 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: 'test/support/build.ts',
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{e2e,full}/**'],
          env,
          testTimeout: 60_000 * Number(process.env.BOOTCHECK_FUZZ_SCALE ?? 1),
        },
      },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], ...booting } },
      { test: { name: 'full', include: ['test/full/**/*.test.ts'], ...booting } },
    ],
  },
});
