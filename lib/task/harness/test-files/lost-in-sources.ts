import { posix } from 'node:path';
import type { LostTest } from '../../../domain/outcome/verification.ts';
import { type Comparison, compareTests, fileOf, mayLieIn } from '../../../domain/test-results/compare.ts';
import type { Observed } from '../../../domain/test-results/proof.ts';
import { fullName, ran, type TestResult, type TestResults } from '../../../domain/test-results/results.ts';
import { type EditedFile, namesakesAmong } from '../../../domain/test-results/sources.ts';
import { subtract } from '../../../util/multiset.ts';
import { type Written, writtenIn } from './source-results.ts';
import { skipsIn } from './test-cases.ts';

interface Facts {
  baseline: Observed;
  /** Of the patch's run. */
  tests?: TestResults;
  /** A failure may have kept tests from being reached. */
  isCutShort: boolean;
  files: EditedFile[];
}

/**
 * Corrects a comparison with what the edited sources show, where the runner's word is not enough:
 * it gave totals, the baseline did not reach a test, or the patch's run did not.
 */
export function withSources(comparison: Comparison, facts: Facts): Comparison {
  const { baseline, tests, isCutShort, files } = facts;
  const isIncomplete = missesNames(baseline) || isCutShort || tests?.unnamed;
  if (!isIncomplete || !(baseline.tests || tests)) return comparison;

  const reports = new RunnerReports(facts);
  const written = writtenIn(files);
  const inSource = compareTests(named(written.before), named(written.after), files);
  const byName = new Map(written.before.map((test) => [fullName(test), test]));
  const declared = ({ name }: LostTest): Written | [] => byName.get(name) ?? [];

  // The patch's run shows whether the condition of a skip holds.
  const lost = inSource.lost.filter(({ name, how }) => {
    const test = byName.get(name);
    return !(how === 'skipped' && test && reports.stillRuns(test));
  });
  const dropped = [...new Set(lost.flatMap(declared))];
  const droppedNames = reports.baselineNames(dropped);
  const unreportedNames = new Set(dropped.filter((test) => reports.isUnreported(test)).map(fullName));
  const skippedNames = reports.baselineNames(lost.filter(({ how }) => how === 'skipped').flatMap(declared));

  const others = written.before.filter((test) => !unreportedNames.has(fullName(test)));
  const unreported = [
    ...lost.filter(({ name }) => unreportedNames.has(name)),
    ...(baseline.hasFailed ? stoppedByNewSkips(others, files, reports) : []),
  ];
  const confirmed = confirmedLosses(facts, droppedNames, skippedNames);
  const seen = isCutShort ? [] : comparison.lost;
  return {
    ...comparison,
    lost: [
      ...seen.filter(({ name }) => name),
      ...subtract(confirmed, seen, ({ name }) => name),
      // These put names to as many of those that the runner only counted.
      ...unreported,
      ...seen.filter(({ name }) => !name).slice(unreported.length),
    ],
    replaced: isCutShort
      ? []
      : [...comparison.replaced, ...inSource.replaced.filter((test) => reports.isUnreported(test))],
  };
}

/** The losses by the runner's names that no failure explains: the sources drop them, or they were reached and skipped. */
function confirmedLosses(
  { baseline, tests, files }: Facts,
  dropped: Set<string>,
  skipped: Set<string>,
): LostTest[] {
  const doubtful = new Set(tests?.named.filter(({ mayBeUnreached }) => mayBeUnreached).map(fullName));
  return compareTests(named(baseline.tests?.named), named(tests?.named), files)
    .lost.filter(({ name, how }) => dropped.has(name) || (how === 'skipped' && !doubtful.has(name)))
    .map((test) => (skipped.has(test.name) ? { ...test, how: 'skipped' } : test));
}

/** A new skip may be in a helper, where only the run shows which tests it stops. */
function stoppedByNewSkips(tests: Written[], files: EditedFile[], reports: RunnerReports): LostTest[] {
  const gaining = files.filter(({ before, after }) => skipsIn(after) > skipsIn(before));
  const paths = new Set(gaining.map(({ path }) => path));
  return tests
    .filter((test) => !test.skips && paths.has(test.suites[0] ?? '') && reports.isSkippedNow(test))
    .filter((test) => reports.isUnreported(test))
    .map((test) => ({ name: fullName(test), how: 'skipped' }));
}

/** What the baseline and the patch's run said of the tests that the sources declare. */
class RunnerReports {
  readonly #baseline: Observed;
  readonly #unloaded: Set<string>;
  readonly #inBaseline: (test: Written) => TestResult[];
  readonly #inRun: (test: Written) => TestResult[];

  constructor({ baseline, tests, files }: Facts) {
    this.#baseline = baseline;
    this.#unloaded = unloadedIn(baseline.tests?.named ?? [], files);
    this.#inBaseline = resultsAmong(baseline.tests?.named ?? [], files);
    this.#inRun = resultsAmong(tests?.named ?? [], files);
  }

  baselineNames(tests: Written[]): Set<string> {
    return new Set(tests.flatMap((test) => this.#reported(test)).map(fullName));
  }

  stillRuns(test: Written): boolean {
    const results = this.#inRun(test);
    return results.length > 0 && results.every(ran);
  }

  isSkippedNow(test: Written): boolean {
    const results = this.#inRun(test);
    return results.length > 0 && results.every((each) => !ran(each) && !each.mayBeUnreached);
  }

  /** It is a test that the baseline only counted or did not reach, so only its source can tell of its loss. */
  isUnreported(test: Written): boolean {
    if (!this.#mayBeMissed(test) || this.#reported(test).length > 0) return false;
    // A runner that names a test names those within it too. Any other is a helper's call, or a text.
    const outer = test.within ? this.#reported({ ...test, name: test.within }) : [];
    return !outer.some(({ status }) => status === 'passed');
  }

  #mayBeMissed(test: Written): boolean {
    const { tests, hasFailed } = this.#baseline;
    if (!missesNames(this.#baseline)) return false;
    // A file without cases may be a helper.
    if (test.isFile) return hasFailed;
    // What has no name may have been reported under any, unless the runner cannot have named it.
    if (test.name !== '' || tests?.unnamed || this.#isUnloaded(test)) return true;
    return (tests?.named ?? []).every(({ isFile }) => isFile);
  }

  #reported(test: Written): TestResult[] {
    return this.#isUnloaded(test) ? [] : this.#inBaseline(test);
  }

  #isUnloaded({ suites: [path = ''] }: Written): boolean {
    return this.#unloaded.has(path);
  }
}

function missesNames({ tests, hasFailed }: Observed): boolean {
  return Boolean(tests?.unnamed) || hasFailed;
}

/** Finds what a runner said of a written test. It goes by the name, and by the file if the runner gives one. */
function resultsAmong(results: TestResult[], files: EditedFile[]): (test: Written) => TestResult[] {
  const namesakesOf = namesakesAmong(results);
  return (test) => {
    const all = test.isFile
      ? results.filter((each) => each.isFile && fileOf(each, files)?.path === test.name)
      : namesakesOf(test.name).filter((each) => mayLieIn(each, test.suites[0] ?? ''));
    const inItsFile = all.filter(({ suites }) => suites.some((suite) => test.suites[0]?.endsWith(suite)));
    return inItsFile.length > 0 ? inItsFile : all;
  };
}

/** The edited files that did not load. Go names their package. */
function unloadedIn(results: TestResult[], files: EditedFile[]): Set<string> {
  const broken = results.filter(({ isFile, status }) => isFile && status === 'failed');
  const inPackage = ({ path }: EditedFile): boolean =>
    path.endsWith('.go') &&
    broken.some(({ name, folder }) =>
      name.endsWith(`/${posix.relative(`/${folder ?? ''}`, `/${posix.dirname(path)}`)}`),
    );
  const unloaded = [...broken.flatMap((each) => fileOf(each, files) ?? []), ...files.filter(inPackage)];
  return new Set(unloaded.map(({ path }) => path));
}

function named(tests: TestResult[] = []): TestResults {
  return { named: tests, unnamed: 0 };
}
