import { z } from 'zod';
import { CommandResult, SetupReport } from '../outcome/commands.ts';

export const TestResult = z.object({
  /** Where the runner found it, from the outside in: a package, a file, suites. */
  suites: z.array(z.string()),
  name: z.string(),
  status: z.enum(['passed', 'failed', 'skipped']),
  /** A whole file stands as one test: it is a plain script, or it did not load. */
  isFile: z.boolean().optional(),
  /** No runner ran it. */
  isScript: z.boolean().optional(),
  /** It may be skipped only because something failed before it was reached. */
  mayBeUnreached: z.boolean().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

/** What the test runners reported in one run of the checks. */
export const TestResults = z.object({
  named: z.array(TestResult),
  /** How many more ran, going by the runners' totals. */
  unnamed: z.number(),
  /** Plain scripts that ran beside a runner. They are not counted, since they may be its own files. */
  scripts: z.array(z.string()).optional(),
});
export type TestResults = z.infer<typeof TestResults>;

/** One run of the checks on one tree. If setup fails, none runs. Not redacted yet. */
export const CheckRun = z.object({
  setup: SetupReport,
  /** `foundNoTest` if the check said so, whatever its exit code. */
  results: z.array(CommandResult.extend({ foundNoTest: z.boolean() })),
  /** Absent if Lathe recognised no test runner. */
  tests: TestResults.optional(),
});
export type CheckRun = z.infer<typeof CheckRun>;

export function ran({ status }: TestResult): boolean {
  return status !== 'skipped';
}

export function countRan(results: TestResults | undefined): number {
  return results ? results.named.filter(ran).length + results.unnamed : 0;
}

export function fullName({ suites, name }: TestResult): string {
  return [...suites, name].filter(Boolean).join(' › ');
}
