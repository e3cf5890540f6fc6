import { failedTestsOf, observed } from '../../domain/test-results/proof.ts';
import { type CheckRun, countRan, hasFailed, testsIn } from '../../domain/test-results/results.ts';
import { isInside } from '../projects/manifests.ts';

/**
 * The projects below the root that a patch does not change, and whose tests fail just as they do on a parent. They
 * would hold every patch to the code around them. There are none unless other tests are left to go by.
 */
export function failingAsBefore(run: CheckRun, parents: CheckRun[], changed: string[]): string[] {
  const tests = run.results.filter(({ kind }) => kind === 'test');
  const names = tests.flatMap((result) => {
    const { project, folder } = result;
    if (!project || !folder || !hasFailed(result) || changed.some((path) => isInside(path, folder)))
      return [];
    return parents.some((parent) => failsAlike(testsOf(project, run), testsOf(project, parent)))
      ? project
      : [];
  });
  const hasOthers = tests.some(({ project = '', foundNoTest }) => !names.includes(project) && !foundNoTest);
  return hasOthers ? [...new Set(names)] : [];
}

function testsOf(name: string, { setup, results }: CheckRun): CheckRun {
  return { setup, results: results.filter(({ project, kind }) => project === name && kind === 'test') };
}

function failsAlike(now: CheckRun, before: CheckRun): boolean {
  const failedBefore = before.results.filter(hasFailed).map(({ command }) => command);
  return (
    now.results.filter(hasFailed).every(({ command }) => failedBefore.includes(command)) &&
    // A total does not say which tests fail.
    !testsIn(now)?.unnamed &&
    countRan(testsIn(now)) >= countRan(testsIn(before)) &&
    failedTestsOf(observed(now), observed(before)).every(({ isOld }) => isOld)
  );
}
