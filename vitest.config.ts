import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // The scenarios wait on other processes much of the time.
    maxWorkers: '150%',
    // Deadlines for a hung test, not expectations of speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // For scripts/coverage.mjs. The dashboard runs in a browser, where nothing is measured.
    coverage: {
      include: ['{app,lib,workers}/**/*.ts'],
      exclude: ['app/dashboard/**'],
      reporter: ['json'],
      reportsDirectory: 'coverage/tests',
      reportOnFailure: true,
    },
  },
});
