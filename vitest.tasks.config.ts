import { defineConfig } from 'vitest/config';

/** For what borrows the tests' stage and is no test: benchmarks, and the recording of stored data. */
export default defineConfig({
  test: {
    include: ['test/**/*.task.ts'],
    fileParallelism: false,
    disableConsoleIntercept: true,
    testTimeout: 1_800_000,
    hookTimeout: 120_000,
  },
});
