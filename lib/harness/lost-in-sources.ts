import type { LostTest } from '../outcome/verification.ts';
import { type Comparison, compareTests, fileOf } from '../test-results/compare.ts';
import { subtract } from '../test-results/multiset.ts';
import type { Observed } from '../test-results/proof.ts';
import { fullName, type TestResult, type TestResults } from '../test-results/results.ts';
import { type EditedFile, namesakesAmong } from '../test-results/sources.ts';
import { isTestFile, mayHoldTests } from './test-cases.ts';
import { testsWrittenIn, type WrittenTest } from './written-tests.ts';

interface Facts {
  baseline: Observed;
  tests?: TestResults;
  /** A failure may have kept tests from being reached. */
  isCutShort: boolean;
  files: EditedFile[];
}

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
  const namesakesOf = namesakesAmong(before);
  const reported = (test: TestResult): TestResult[] => {
    const all = test.isFile
      ? before.filter((each) => each.isFile && fileOf(each, files)?.path === test.name)
      : namesakesOf(test.name);
    const inItsFile = all.filter(({ suites }) => suites.some((suite) => test.suites[0]?.endsWith(suite)));
    return inItsFile.length > 0 ? inItsFile : all;
  };
  // What has no name may have been reported under any, and a file without cases may be a helper.
  const isUnreported = (test: TestResult): boolean =>
    missesNames &&
    (test.isFile
      ? baseline.hasFailed
      : test.name !== '' || hasTotals || before.every(({ isFile }) => isFile)) &&
    reported(test).length === 0;

  const dropped = [...new Set(inSource.lost.flatMap(({ name }) => writtenAs.get(name) ?? []))];
  const droppedNames = new Set(dropped.flatMap(reported).map(fullName));
  const unreportedNames = new Set(dropped.filter(isUnreported).map(fullName));
  const doubtful = new Set(after.filter(({ mayBeUnreached }) => mayBeUnreached).map(fullName));
  const isSure = ({ name, how }: LostTest): boolean =>
    droppedNames.has(name) || (how === 'skipped' && !doubtful.has(name));
  const sure = compareTests(named(before), named(after), files).lost.filter(isSure);
  const unreported = inSource.lost.filter(({ name }) => unreportedNames.has(name));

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

/** The tests of each side as a runner would report them, with their file as their suite. */
function writtenIn(edited: EditedFile[]): Record<'before' | 'after', TestResult[]> {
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
  const asResult = ({ path, name }: (typeof old)[number], isSkipped: boolean): TestResult => ({
    suites: [path],
    name,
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
