import { z } from 'zod';
import { CheckKind, CommandResult, SetupReport, type UnreadyProject } from '../outcome/commands.ts';

export const TestResult = z.object({
  /** Of its project, unless that is the root. Paths in its name are from there. */
  folder: z.string().optional(),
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

/** What the test runners reported in one check, or in several. */
export const TestResults = z.object({
  named: z.array(TestResult),
  /** How many more ran, going by the runners' totals. */
  unnamed: z.number(),
  /** The same, by the folder of their project. */
  unnamedIn: z.array(z.tuple([z.string(), z.number()])).optional(),
  /** Plain scripts that ran beside a runner. They are not counted, since they may be its own files. */
  scripts: z.array(z.string()).optional(),
});
export type TestResults = z.infer<typeof TestResults>;

/** How one check went. */
export const CheckResult = CommandResult.extend({
  kind: CheckKind,
  /** Such as `node in web`. Absent if a person wrote the command. */
  project: z.string().optional(),
  folder: z.string().optional(),
  /** Tells it from the project's other checks of its kind. */
  name: z.string().optional(),
  /** It is the failure of its project's setup. */
  isSetup: z.boolean().optional(),
  /** The check said so, whatever its exit code. */
  foundNoTest: z.boolean(),
  /** Absent if Lathe recognised no test runner, and for any other kind than `test`. */
  tests: TestResults.optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** One run of the checks on one tree. If setup fails, none runs. Not redacted yet. */
export const CheckRun = z.object({ setup: SetupReport, results: z.array(CheckResult) });
export type CheckRun = z.infer<typeof CheckRun>;

/** The failure stands for the project's checks, and is judged as a build is. */
export function inPlaceOfChecks({ failed, project, folder }: UnreadyProject): CheckResult {
  return { ...failed, kind: 'build', name: 'setup', project, folder, isSetup: true, foundNoTest: false };
}

/** Those of all the checks together. Undefined if Lathe recognised no test runner. */
export function testsIn({ results }: Pick<CheckRun, 'results'>): TestResults | undefined {
  const parts = results.flatMap(({ tests, folder = '' }) => (tests ? { ...tests, folder } : []));
  if (parts.length === 0) return undefined;
  return {
    named: parts.flatMap(({ named, folder }) =>
      folder ? named.map((test) => ({ ...test, folder })) : named,
    ),
    unnamed: parts.reduce((sum, { unnamed }) => sum + unnamed, 0),
    unnamedIn: parts.map(({ folder, unnamed }) => [folder, unnamed]),
    scripts: parts.flatMap(({ scripts = [] }) => scripts),
  };
}

/** Finding no test is no failure, whatever the runner's exit code. */
export function hasFailed({ failure, foundNoTest }: CheckResult): boolean {
  return Boolean(failure) && !foundNoTest;
}

export function reachedLimit({ failure }: CommandResult): boolean {
  return failure?.startsWith('reached') ?? false;
}

export function ran({ status }: TestResult): boolean {
  return status !== 'skipped';
}

export function countRan(results: TestResults | undefined): number {
  return results ? results.named.filter(ran).length + results.unnamed : 0;
}

export function fullName({ folder, suites, name }: TestResult): string {
  return [folder, ...suites, name].filter(Boolean).join(' › ');
}
