import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The scenarios wait on other processes much of the time.
    maxWorkers: '150%',
    // Deadlines for a hung test, not expectations of speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
