import type { TestResult } from '../../../domain/test-results/results.ts';
import type { EditedFile } from '../../../domain/test-results/sources.ts';
import { isTestFile, mayHoldTests } from './test-cases.ts';
import { testsWrittenIn, type WrittenTest } from './written-tests.ts';

/** A test that a source declares, as a runner would report it, with its file as its suite. */
export type Written = TestResult & Partial<Pick<WrittenTest, 'skips' | 'within'>>;

/** The tests that the edited files declare before and after the patch. */
export function writtenIn(edited: EditedFile[]): Record<'before' | 'after', Written[]> {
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
