import { GO_CHATTER } from '../../domain/test-results/formats/go.ts';
import { TestReader } from '../../domain/test-results/reader.ts';
import { type CheckRun, countRan } from '../../domain/test-results/results.ts';
import type { CommandEnv } from '../../infra/sandbox/sandbox.ts';
import { lineFilter } from '../dependencies/line-filter.ts';
import { runLine, type Shell } from '../dependencies/shell.ts';
import { belongsToTests } from '../harness/test-files/test-cases.ts';
import { type Check, ranNoTests } from './check.ts';
import { collectReports, withReporting } from './reporting.ts';

/** Runs checks in a sandbox that is ready, and reads which tests they ran. The time limit is for them all. */
export async function runChecks(
  shell: Shell,
  checks: Check[],
  { goesOnAfterFailure }: { goesOnAfterFailure: boolean },
): Promise<Omit<CheckRun, 'setup'>> {
  const inside = shell.sandbox.paths;
  const reader = new TestReader(inside.workspace, belongsToTests);
  const deadline = Date.now() + shell.timeoutMs;
  const results: CheckRun['results'] = [];
  for (const [index, check] of checks.entries()) {
    const ranBefore = countRan(reader.results());
    const usual = shell.envFor(check.run);
    const envFor = (): CommandEnv => ({ ...usual, env: withReporting(usual.env, inside.home, index) });
    const timeoutMs = Math.max(0, deadline - Date.now());
    const filter = lineFilter((line) => {
      reader.readLine(line);
      return !GO_CHATTER.test(line);
    });
    const result = await runLine({ ...shell, envFor, timeoutMs }, check.run, filter);
    reader.endOutput();
    // Any test can print that there are none.
    const foundNoTest = ranNoTests(check, result.output) && countRan(reader.results()) === ranBefore;
    results.push({ ...result, foundNoTest });
    if (result.failure && !foundNoTest && !goesOnAfterFailure) break;
  }
  for (const report of await collectReports(shell.sandbox, shell.signal)) reader.readReport(report);
  return { results, tests: reader.results() };
}
