import { posix } from 'node:path';
import type { LostTest } from '../../../domain/outcome/verification.ts';
import { type Comparison, compareTests, fileOf } from '../../../domain/test-results/compare.ts';
import type { Observed } from '../../../domain/test-results/proof.ts';
import { fullName, ran, type TestResult, type TestResults } from '../../../domain/test-results/results.ts';
import { type EditedFile, namesakesAmong } from '../../../domain/test-results/sources.ts';
import { subtract } from '../../../util/multiset.ts';
import { isTestFile, mayHoldTests, skipsIn } from './test-cases.ts';
import { testsWrittenIn, type WrittenTest } from './written-tests.ts';

interface Facts {
  baseline: Observed;
  tests?: TestResults;
  /** A failure may have kept tests from being reached. */
  isCutShort: boolean;
  files: EditedFile[];
}

/** A test of a source's, as a runner would report it, with its file as its suite. */
type Written = TestResult & Partial<Pick<WrittenTest, 'skips' | 'within'>>;

/**
 * Mends a comparison with what the edited sources show, where the runner's word is not enough:
 * it gave totals, the baseline did not reach a test, or the patch's run did not.
 */
export function withSources(
  comparison: Comparison,
  { baseline, tests, isCutShort, files }: Facts,
): Comparison {
  const hasTotals = Boolean(baseline.tests?.unnamed);
  const missesNames = hasTotals || baseline.hasFailed;
  if (!(baseline.tests || tests) || !(missesNames || isCutShort || tests?.unnamed)) return comparison;

  const [before, after] = [baseline.tests?.named ?? [], tests?.named ?? []];
  const written = writtenIn(files);
  const inSource = compareTests(named(written.before), named(written.after), files);
  const writtenAs = new Map(written.before.map((test) => [fullName(test), test]));
  const unloaded = unloadedIn(before, files);
  const isUnloaded = ({ suites: [path = ''] }: Written): boolean => unloaded.has(path);
  const [inBaseline, inRun] = [resultsAmong(before, files), resultsAmong(after, files)];
  const reported = (test: Written): TestResult[] => (isUnloaded(test) ? [] : inBaseline(test));
  // What has no name may have been reported under any, and a file without cases may be a helper.
  const isUnreported = (test: Written): boolean =>
    missesNames &&
    (test.isFile
      ? baseline.hasFailed
      : test.name !== '' || hasTotals || isUnloaded(test) || before.every(({ isFile }) => isFile)) &&
    reported(test).length === 0 &&
    // A runner that names a test names those within it too. Any other is a helper's call, or a text.
    !(test.within && reported({ ...test, name: test.within }).some(({ status }) => status === 'passed'));
  // The patch's run shows whether a condition holds.
  const stillRuns = ({ name, how }: LostTest): boolean => {
    const test = how === 'skipped' && writtenAs.get(name);
    const results = test ? inRun(test) : [];
    return results.length > 0 && results.every(ran);
  };
  const inSourceLost = inSource.lost.filter((test) => !stillRuns(test));

  const dropped = [...new Set(inSourceLost.flatMap(({ name }) => writtenAs.get(name) ?? []))];
  const droppedNames = new Set(dropped.flatMap(reported).map(fullName));
  const unreportedNames = new Set(dropped.filter(isUnreported).map(fullName));
  const doubtful = new Set(after.filter(({ mayBeUnreached }) => mayBeUnreached).map(fullName));
  const isSure = ({ name, how }: LostTest): boolean =>
    droppedNames.has(name) || (how === 'skipped' && !doubtful.has(name));
  const skipped = inSourceLost.flatMap(({ name, how }) => (how === 'skipped' && writtenAs.get(name)) || []);
  const skippedNames = new Set(skipped.flatMap(reported).map(fullName));
  const sure = compareTests(named(before), named(after), files)
    .lost.filter(isSure)
    .map((test): LostTest => (skippedNames.has(test.name) ? { ...test, how: 'skipped' } : test));

  // A new skip may be in a helper, where only the run shows which tests it stops.
  const withNewSkip = new Set(
    files.filter((file) => skipsIn(file.after) > skipsIn(file.before)).map(({ path }) => path),
  );
  const stopped = written.before.filter((test) => {
    if (test.skips || !withNewSkip.has(test.suites[0] ?? '') || unreportedNames.has(fullName(test)))
      return false;
    const results = inRun(test);
    return results.length > 0 && results.every((each) => !ran(each) && !each.mayBeUnreached);
  });
  const unreported = [
    ...inSourceLost.filter(({ name }) => unreportedNames.has(name)),
    ...stopped
      .filter((test) => baseline.hasFailed && isUnreported(test))
      .map((test): LostTest => ({ name: fullName(test), how: 'skipped' })),
  ];

  const seen = isCutShort ? [] : comparison.lost;
  return {
    ...comparison,
    lost: [
      ...seen.filter(({ name }) => name),
      ...subtract(sure, seen, ({ name }) => name),
      ...unreported,
      ...seen.filter(({ name }) => !name).slice(unreported.length),
    ],
    replaced: isCutShort ? [] : [...comparison.replaced, ...inSource.replaced.filter(isUnreported)],
  };
}

/** Finds what a runner said of a written test. It goes by the name, and by the file if the runner gives one. */
function resultsAmong(results: TestResult[], files: EditedFile[]): (test: Written) => TestResult[] {
  const namesakesOf = namesakesAmong(results);
  return (test) => {
    const all = test.isFile
      ? results.filter((each) => each.isFile && fileOf(each, files)?.path === test.name)
      : namesakesOf(test.name);
    const inItsFile = all.filter(({ suites }) => suites.some((suite) => test.suites[0]?.endsWith(suite)));
    return inItsFile.length > 0 ? inItsFile : all;
  };
}

/** The edited files that did not load. Go names their package. */
function unloadedIn(results: TestResult[], files: EditedFile[]): Set<string> {
  const broken = results.filter(({ isFile, status }) => isFile && status === 'failed');
  const inPackage = ({ path }: EditedFile): boolean =>
    path.endsWith('.go') && broken.some(({ name }) => name.endsWith(`/${posix.dirname(path)}`));
  const unloaded = [...broken.flatMap((each) => fileOf(each, files) ?? []), ...files.filter(inPackage)];
  return new Set(unloaded.map(({ path }) => path));
}

function writtenIn(edited: EditedFile[]): Record<'before' | 'after', Written[]> {
  const files = edited.filter(({ path }) => mayHoldTests(path));
  const read = (side: 'before' | 'after'): (WrittenTest & { path: string })[] =>
    files.flatMap(({ path, [side]: text }) => testsWrittenIn(path, text).map((test) => ({ ...test, path })));
  const deleted = files.filter(({ after }) => after === undefined).map(({ path }) => path);
  // A Rust module that is deleted with its file is judged by the tests in that.
  const modules = new Set(deleted.flatMap((path) => /(\w{1,50})(?:\/mod)?\.rs$/.exec(path)?.[1] ?? []));
  const old = read('before').filter(({ name, isModule }) => !(isModule && modules.has(name)));
  // A test has moved only if a runner would find it there.
  const goesByName = old.every(({ path }) => isTestFile(path) && !path.endsWith('.rs'));
  const now = read('after').filter(({ path }) => !goesByName || isTestFile(path));

  // No source says whether a condition holds, so a test is skipped if it gains one. It may have been renamed too.
  const names = new Set(now.map(({ name }) => name));
  const skipsBefore = new Map<string | undefined, number>();
  for (const { name, skips } of old) {
    const key = names.has(name) ? name : undefined;
    skipsBefore.set(key, Math.max(skips, skipsBefore.get(key) ?? 0));
  }
  const gainsSkip = ({ name, skips }: WrittenTest): boolean =>
    skips > (skipsBefore.get(name) ?? skipsBefore.get(undefined) ?? 0);

  const holders = new Set([...old, ...now].map(({ path }) => path));
  const scriptsWithout = (side: 'before' | 'after'): TestResult[] =>
    files
      .filter((file) => file[side] === undefined && isTestFile(file.path) && !holders.has(file.path))
      .map(({ path }) => ({ suites: [], name: path, status: 'passed', isFile: true }));
  const asResult = ({ path, name, skips, within }: (typeof old)[number], isSkipped: boolean): Written => ({
    suites: [path],
    name,
    skips,
    within,
    status: isSkipped ? 'skipped' : 'passed',
  });
  return {
    before: [...old.map((test) => asResult(test, test.isOff)), ...scriptsWithout('after')],
    after: [...now.map((test) => asResult(test, test.isOff || gainsSkip(test))), ...scriptsWithout('before')],
  };
}

function named(tests: TestResult[]): TestResults {
  return { named: tests, unnamed: 0 };
}
