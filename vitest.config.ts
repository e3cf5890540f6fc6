import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Deadlines for a hung test, not expectations of speed.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
