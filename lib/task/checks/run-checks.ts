import { GO_CHATTER } from '../../domain/test-results/formats/go.ts';
import { TestReader } from '../../domain/test-results/reader.ts';
import { type CheckResult, countRan, hasFailed } from '../../domain/test-results/results.ts';
import type { CommandEnv } from '../../infra/sandbox/sandbox.ts';
import { lineFilter } from '../dependencies/line-filter.ts';
import { runLine, type Shell } from '../dependencies/shell.ts';
import { belongsToTests } from '../harness/test-files/test-cases.ts';
import { type Check, ranNoTests, timeFor } from './check.ts';
import { collectReports, withReporting } from './reporting.ts';

type Ran = Omit<CheckResult, 'kind'>;

/** Runs checks in a sandbox that is ready, and reads which tests they ran. Only a failed test can end that early. */
export async function runChecks(
  shell: Shell,
  checks: Check[],
  { goesOnAfterFailure }: { goesOnAfterFailure: boolean },
): Promise<{ results: CheckResult[] }> {
  const results: CheckResult[] = [];
  for (const check of checks) {
    const { run, kind, project, folder, name } = check;
    const isTest = kind === 'test';
    // What a build has left may look like a report.
    if (isTest && (results.at(-1)?.kind ?? 'test') !== 'test')
      await collectReports(shell.sandbox, shell.signal);
    const limited = { ...shell, timeoutMs: timeFor(check, results, shell.timeoutMs) };
    const ran: Ran = isTest
      ? await runTests(limited, check)
      : { ...(await runLine(limited, run)), foundNoTest: false };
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
