import { defineConfig } from 'vitest/config';

// A run prefers the host's own backends to the sandbox, so the tests point their clients at nothing.
const NOWHERE = '/nonexistent';
const env = {
  LXD_DIR: NOWHERE,
  LXD_SOCKET: '',
  INCUS_DIR: NOWHERE,
  INCUS_SOCKET: '',
  ...(process.env.BOOTCHECK_TEST_BACKEND !== 'multipass' && { MULTIPASS_SERVER_ADDRESS: `unix:${NOWHERE}` }),
};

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
          testTimeout: 60_000,
        },
      },
      { test: { name: 'e2e', include: ['test/e2e/**/*.test.ts'], ...booting } },
      { test: { name: 'full', include: ['test/full/**/*.test.ts'], ...booting } },
    ],
  },
});
