import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { parseCLI } from 'vitest/node';

/** Too slow for every day. */
const EXTENDED = ['test/{soak,bootstrap,matrix,model}/**/*.test.ts', 'test/dashboard/!(text).test.ts'];
/** These load all of Lathe, and a large process is slow to start others, so they have workers of their own. */
const SCENARIOS = ['test/{scenarios,local,stored}/**/*.test.ts'];
/** nock patches the HTTP modules of the process that imports it. */
const WITH_NOCK = ['test/github/**/*.test.ts'];

function project(name: string, include: string[], more: { exclude?: string[]; isolate?: boolean } = {}) {
  return {
    test: {
      name,
      include,
      // Nothing mocks a module, so a worker loads each one once, for all its files.
      isolate: false,
      // Starting a process copies the page tables of all that malloc holds.
      env: { MALLOC_TRIM_THRESHOLD_: '1048576', MALLOC_ARENA_MAX: '1' },
      // Deadlines for a hung test, not expectations of speed.
      testTimeout: 120_000,
      hookTimeout: 120_000,
      ...more,
    },
  };
}

const { filter, options } = parseCLI(['vitest', ...process.argv.slice(2)], { allowUnknownOptions: true });
const namesItsTests = filter.length > 0 || options.project !== undefined;

export default defineConfig({
  test: {
    projects: [
      ...(namesItsTests ? [project('extended', EXTENDED)] : []),
      project('scenarios', SCENARIOS),
      project('units', ['test/**/*.test.ts'], { exclude: [...EXTENDED, ...SCENARIOS, ...WITH_NOCK] }),
      project('with-nock', WITH_NOCK, { isolate: true }),
    ],
    // The scenarios wait on other processes much of the time. Vitest would cap '200%' at the number of cores.
    maxWorkers: availableParallelism() * 2,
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
