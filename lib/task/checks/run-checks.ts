import { GO_CHATTER } from '../../domain/test-results/formats/go.ts';
import { TestReader } from '../../domain/test-results/reader.ts';
import { type CheckResult, countRan, hasFailed } from '../../domain/test-results/results.ts';
import type { CommandEnv } from '../../infra/sandbox/sandbox.ts';
import { lineFilter } from '../dependencies/line-filter.ts';
import { runLine, type Shell } from '../dependencies/shell.ts';
import { belongsToTests } from '../harness/test-files/test-cases.ts';
import { type Check, ranNoTests } from './check.ts';
import { collectReports, withReporting } from './reporting.ts';

type Ran = Omit<CheckResult, 'kind'>;

/**
 * Runs checks in a sandbox that is ready, and reads which tests they ran. Only a failed test can end that early.
 * The tests share the time limit. The other checks share as much again, and each may take half of what is left
 * of that, so that one which hangs leaves time for the rest.
 */
export async function runChecks(
  shell: Shell,
  checks: Check[],
  { goesOnAfterFailure }: { goesOnAfterFailure: boolean },
): Promise<{ results: CheckResult[] }> {
  const results: CheckResult[] = [];
  const timeLeft = (forTests: boolean): number =>
    results
      .filter(({ kind }) => (kind === 'test') === forTests)
      .reduce((left, { ms }) => Math.max(0, left - ms), shell.timeoutMs);

  for (const check of checks) {
    const { run, kind, project, folder, name } = check;
    const isTest = kind === 'test';
    // What a build has left may look like a report.
    if (isTest && (results.at(-1)?.kind ?? 'test') !== 'test')
      await collectReports(shell.sandbox, shell.signal);
    const ran: Ran = isTest
      ? await runTests({ ...shell, timeoutMs: timeLeft(true) }, check)
      : {
          ...(await runLine({ ...shell, timeoutMs: Math.ceil(timeLeft(false) / 2) }, run)),
          foundNoTest: false,
        };
    const result = { ...ran, kind, project, folder, name };
    results.push(result);
    if (isTest && hasFailed(result) && !goesOnAfterFailure) break;
  }
  return { results };
}

async function runTests(shell: Shell, check: Check): Promise<Ran> {
  const inside = shell.sandbox.paths;
  const reader = new TestReader(inside.workspace, belongsToTests, check.folder);
  const usual = shell.envFor(check.run);
  const envFor = (): CommandEnv => ({ ...usual, env: withReporting(usual.env, inside.home) });
  const filter = lineFilter((line) => {
    reader.readLine(line);
    return !GO_CHATTER.test(line);
  });
  const result = await runLine({ ...shell, envFor }, check.run, filter);
  reader.endOutput();
  for (const report of await collectReports(shell.sandbox, shell.signal)) reader.readReport(report);
  const tests = reader.results();
  // Any test can print that there are none.
  return { ...result, tests, foundNoTest: ranNoTests(check, result.output) && countRan(tests) === 0 };
}
