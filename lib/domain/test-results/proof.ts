import { isDeepStrictEqual } from 'node:util';
import type { LostTest, Proof } from '../outcome/verification.ts';
import { asGone, fileOf, onlyCounted, withoutNumbers } from './compare.ts';
import {
  type CheckRun,
  countRan,
  fullName,
  hasFailed,
  type TestResult,
  type TestResults,
  testsIn,
} from './results.ts';
import { type EditedFile, sourceOf } from './sources.ts';

/** How the tests went on one tree. */
export interface Observed {
  hasFailed: boolean;
  /** Setup failed, which says nothing of any test. */
  couldNotRun?: boolean;
  /** Tests may have failed only for want of what the build makes. */
  lacksBuild?: boolean;
  tests?: TestResults;
}

export function observed(run: CheckRun): Observed {
  const couldNotRun = run.setup.status === 'failed';
  const failsTests = run.results.some((each) => each.kind === 'test' && hasFailed(each));
  return { hasFailed: couldNotRun || failsTests, couldNotRun, tests: testsIn(run) };
}

/**
 * Of a run on a part of a patch, in which a build that checks types may well fail. If tests that the patch does not
 * touch fail with it, they need what it makes, and no result there says anything of a single test.
 */
export function observedInPart(
  part: CheckRun,
  { whole, baseline, files }: { whole: CheckRun; baseline: Observed; files: EditedFile[] },
): Observed {
  const seen = observed(part);
  const built = whole.results.filter(({ kind, failure }) => kind === 'build' && !failure);
  const isUnbuilt = part.results.some(
    ({ command, failure }) => failure && built.some((each) => each.command === command),
  );
  if (!isUnbuilt || !seen.hasFailed) return seen;
  const failures = failuresIn(seen);
  const isSpoiled =
    failures.length === 0 ||
    failures.some((test) => test.isFile && !fileOf(test, files)) ||
    mayBeChance(seen, baseline, files);
  return isSpoiled ? { hasFailed: true, lacksBuild: true } : seen;
}

interface ProofFacts {
  baseline: Observed;
  /** The patch's tests, on the code as it was. */
  testsAlone: Observed;
  patched: Observed;
  added: TestResult[];
  /** The edited files that hold tests. */
  files: EditedFile[];
}

const ORDER: Proof['before'][] = ['failed', 'did_not_load', 'passed', 'unknown'];

/** Says of each new test, and of each old one that the patch makes pass, how it fared without the change. */
export function proofOf({ baseline, testsAlone, patched, added, files }: ProofFacts): Proof[] {
  if (!patched.tests?.named.length) {
    const isNewFailure =
      testsAlone.hasFailed && !testsAlone.couldNotRun && !testsAlone.lacksBuild && !baseline.hasFailed;
    const before = isNewFailure ? 'failed' : testsAlone.hasFailed ? 'unknown' : 'passed';
    return files.filter(({ after }) => after !== undefined).map(({ path }) => ({ name: path, before }));
  }
  const statusBefore = statusAmong(testsAlone.tests?.named ?? []);
  // A test may also be missing because a linter, or another test, failed first.
  const failures = failuresIn(testsAlone);
  const didNotLoad = failures.length > 0 && failures.every(({ isFile }) => isFile);
  // A baseline that failed may not have reached every old test.
  const source = sourceOf(files, 'after');
  const isNew = new Set(added.filter((test) => !baseline.hasFailed || source.bodiesOf(test).length > 0));

  return patched.tests.named
    .flatMap((test): Proof[] => {
      const status = statusBefore(test);
      if (test.status !== 'passed' || (status !== 'failed' && !isNew.has(test))) return [];
      const otherwise = status === undefined && didNotLoad ? 'did_not_load' : 'unknown';
      return [{ name: fullName(test), before: status && status !== 'skipped' ? status : otherwise }];
    })
    .sort((a, b) => ORDER.indexOf(a.before) - ORDER.indexOf(b.before));
}

/** The tests that fail when the head's own versions run on the new code. If none is named, their files. */
export function changedTestsOf(oldTests: Observed, files: EditedFile[]): string[] {
  if (!oldTests.hasFailed || oldTests.couldNotRun) return [];
  const failed = failuresIn(oldTests).map(fullName);
  return failed.length > 0
    ? failed
    : files.filter(({ before }) => before !== undefined).map(({ path }) => path);
}

/** A test may give way to a similar one only if it no longer holds. Any other was dropped. */
export function needlesslyReplaced(replaced: TestResult[], oldTests: Observed): LostTest[] {
  const statusNow = statusAmong(oldTests.tests?.named ?? []);
  return replaced
    .filter((test) => !oldTests.hasFailed || oldTests.couldNotRun || statusNow(test) === 'passed')
    .map(asGone);
}

/** How many fewer of the head's own tests run on the new code. Settings may follow files that have moved. */
export function fewerOf(oldTests: Observed, baseline: Observed, files: EditedFile[]): LostTest[] {
  if (oldTests.hasFailed || files.some(({ after }) => after === undefined)) return [];
  return onlyCounted(countRan(baseline.tests) - countRan(oldTests.tests));
}

/** Whether a test has failed that passed in the baseline and whose source is untouched. It may only be flaky. */
export function mayBeChance(run: Observed, baseline: Observed, files: EditedFile[]): boolean {
  const statusBefore = statusAmong(baseline.tests?.named ?? []);
  const [before, after] = [sourceOf(files, 'before'), sourceOf(files, 'after')];
  return failuresIn(run).some(
    (test) =>
      statusBefore(test) === 'passed' && isDeepStrictEqual(before.bodiesOf(test), after.bodiesOf(test)),
  );
}

/** Of two runs of one tree, with a test failed only if it failed in both. */
export function agreed(first: Observed, second: Observed): Observed {
  const statusFirst = statusAmong(first.tests?.named ?? []);
  const isChance = (test: TestResult): boolean => test.status === 'failed' && statusFirst(test) === 'passed';
  const { hasFailed, tests } = second;
  const named =
    tests?.named.map((test): TestResult => (isChance(test) ? { ...test, status: 'passed' } : test)) ?? [];
  const failures = failuresIn(second);
  const isAllChance = failures.length > 0 && failures.every(isChance);
  return { hasFailed: hasFailed && !isAllChance, tests: tests && { ...tests, named } };
}

export function failedTestsOf(
  patched: Observed,
  ...baselines: Observed[]
): { name: string; isOld: boolean }[] {
  const earlier = baselines.map(({ tests }) => statusAmong(tests?.named ?? []));
  return failuresIn(patched)
    .map((test) => ({ name: fullName(test), isOld: earlier.some((statusOf) => statusOf(test) === 'failed') }))
    .sort((a, b) => Number(a.isOld) - Number(b.isOld));
}

function failuresIn({ tests }: Observed): TestResult[] {
  return tests?.named.filter(({ status }) => status === 'failed') ?? [];
}

/** By its name, or else by a name that differs only in numbers, if there is just one such. */
function statusAmong(tests: TestResult[]): (test: TestResult) => TestResult['status'] | undefined {
  const exact = new Map<string, TestResult['status']>();
  const similar = new Map<string, TestResult['status'] | undefined>();
  for (const test of tests) {
    if (exact.get(fullName(test)) !== 'failed') exact.set(fullName(test), test.status);
    const key = withoutNumbers(test);
    similar.set(key, similar.has(key) ? undefined : test.status);
  }
  return (test) => exact.get(fullName(test)) ?? similar.get(withoutNumbers(test));
}
