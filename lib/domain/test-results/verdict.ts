import type { JudgedCheck, NotVerifiedBecause, Verification } from '../outcome/verification.ts';
import { type CheckResult, type CheckRun, countRan, hasFailed, testsIn } from './results.ts';

type Verdict = Pick<Verification, 'status' | 'notVerifiedBecause'>;
type Results = Pick<CheckRun, 'results'>;
type Identity = Pick<CheckResult, 'command' | 'kind' | 'project' | 'name'>;

/** How a run's checks went, in the light of the baseline and, for a merge, of the base's. */
export function resultsAgainst(
  run: CheckRun,
  baseline: CheckRun,
  ...others: CheckRun[]
): Required<Pick<Verification, 'results' | 'oldFailures'>> {
  if (run.setup.status === 'failed') return { results: [run.setup.failed], oldFailures: [] };
  const isExcused = (result: CheckResult): boolean =>
    result.kind !== 'test' &&
    hasFailed(result) &&
    [baseline, ...others].some((side) => counterpartOf(result, run, side)?.failure);

  function judged(result: CheckResult): JudgedCheck {
    const { command, output, ms, kind, project, isSetup } = result;
    const failure = failureOf(result, counterpartOf(result, run, baseline));
    const isOld = failure && statusOn(baseline, result, run) === 'failed';
    return {
      command,
      output,
      ms,
      kind,
      project,
      isSetup,
      failure,
      ...(isOld && { failsWithoutPatch: true }),
    };
  }
  return {
    results: run.results.filter((result) => !isExcused(result)).map(judged),
    oldFailures: run.results.filter(isExcused).map(judged),
  };
}

/** Some runners fail when they find no test. That is a failure only where the baseline passes. */
function failureOf(
  { failure, foundNoTest }: CheckResult,
  before: CheckResult | undefined,
): string | undefined {
  if (!foundNoTest) return failure;
  if (failure) return before && !before.failure ? failure : undefined;
  // Tests that were counted are named as lost.
  return before && !before.foundNoTest && !before.tests ? 'found no test' : undefined;
}

/** How another commit fares in what has failed in a run: that check, the tests of its project, or else the setup. */
export function statusOn(other: CheckRun, failed: CheckResult | undefined, run: Results): Verdict['status'] {
  if (other.setup.status === 'failed') return 'failed';
  const ofProject = other.results.filter(({ project }) => project && project === failed?.project);
  if (ofProject.some(({ isSetup }) => isSetup)) return 'failed';
  if (failed?.isSetup && ofProject.length > 0) return 'passed';
  const before = failed && counterpartOf(failed, run, other);
  if (failed && failed.kind !== 'test') {
    if (!before) return 'not_verified';
    return before.failure ? 'failed' : 'passed';
  }
  const results = other.results.filter(
    ({ kind, project }) => kind === 'test' && (!failed || project === (before ?? failed).project),
  );
  if (results.some(hasFailed)) return 'failed';
  const { status, notVerifiedBecause } = verdictOn({ results });
  return notVerifiedBecause === 'tests_not_counted' ? 'passed' : status;
}

/** The same check in another run. A patch may have changed its command, or moved its project. */
export function counterpartOf<T extends Identity>(
  result: Identity,
  run: { results: Identity[] },
  other: { results: T[] },
): T | undefined {
  const has = ({ results }: { results: Identity[] }, { project }: Identity): boolean =>
    results.some((each) => each.project === project);
  const languageOf = ({ project }: Identity): string | undefined => project?.split(' ')[0];
  const alike = other.results.filter(
    (each) =>
      each.project &&
      languageOf(each) === languageOf(result) &&
      each.kind === result.kind &&
      each.name === result.name,
  );
  return (
    other.results.find(({ command }) => command === result.command) ??
    alike.find((each) => each.project === result.project || !(has(run, each) || has(other, result)))
  );
}

/**
 * Of checks that did not fail. Only tests can verify. If none was counted, the exit code is enough where a person
 * chose all the commands for them, and so knows what their passing shows.
 */
export function verdictOn({ results }: Results): Verdict {
  if (results.length === 0) return notVerified('nothing_to_run');
  const tests = testsIn({ results });
  if (countRan(tests) > 0) return { status: 'passed' };
  const uncounted = results.filter(({ kind, foundNoTest }) => kind === 'test' && !foundNoTest);
  if (tests || uncounted.length === 0) return notVerified('no_test_ran');
  return uncounted.every(({ project }) => !project) ? { status: 'passed' } : notVerified('tests_not_counted');
}

export function notVerified(notVerifiedBecause: NotVerifiedBecause): Verdict {
  return { status: 'not_verified', notVerifiedBecause };
}
