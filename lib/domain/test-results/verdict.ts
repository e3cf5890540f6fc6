import type { CommandResult } from '../outcome/commands.ts';
import type { NotVerifiedBecause, Verification } from '../outcome/verification.ts';
import { type CheckRun, countRan, testsIn } from './results.ts';

type Verdict = Pick<Verification, 'status' | 'notVerifiedBecause'>;

/** Some runners fail when they find no test. That is a failure only where the baseline passes. */
export function resultsAgainst({ results }: CheckRun, baseline: CheckRun): CommandResult[] {
  const judged = results.map(({ foundNoTest, tests, ...result }): CommandResult => {
    if (!foundNoTest) return result;
    const before = baseline.results.find(({ command }) => command === result.command);
    if (result.failure) return before && !before.failure ? result : { ...result, failure: undefined };
    // Tests that were counted are named as lost.
    const hadUncountedTests = before && !before.foundNoTest && !before.tests;
    return hadUncountedTests ? { ...result, failure: 'found no test' } : result;
  });
  const failed = judged.findIndex(({ failure }) => failure);
  return failed < 0 ? judged : judged.slice(0, failed + 1);
}

/** Of checks that did not fail. `isExplicit` if a person chose them, and so knows what their passing shows. */
export function verdictOn({ results }: CheckRun, isExplicit: boolean): Verdict {
  const tests = testsIn({ results });
  if (results.length === 0) return notVerified('nothing_to_run');
  if (countRan(tests) > 0) return { status: 'passed' };
  if (tests || results.every(({ foundNoTest }) => foundNoTest)) return notVerified('no_test_ran');
  return isExplicit ? { status: 'passed' } : notVerified('tests_not_counted');
}

export function notVerified(notVerifiedBecause: NotVerifiedBecause): Verdict {
  return { status: 'not_verified', notVerifiedBecause };
}
