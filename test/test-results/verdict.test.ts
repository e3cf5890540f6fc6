import { expect, test } from 'vitest';
import { failureIn } from '../../lib/domain/outcome/verification.ts';
import { compareTests } from '../../lib/domain/test-results/compare.ts';
import { testsIn } from '../../lib/domain/test-results/results.ts';
import { resultsAgainst, verdictOn } from '../../lib/domain/test-results/verdict.ts';

const runOf = (...results) => ({ setup: { status: 'none' }, results });
const run = (facts) => (facts ? runOf({ command: 'pytest', kind: 'test', ...facts }) : runOf());
const FAILS_EMPTY = { foundNoTest: true, failure: 'exited with 5' };
const PASSES_EMPTY = { foundNoTest: true };

test.each([
  ['fails for want of tests, where the baseline passes', FAILS_EMPTY, run({}), 'exited with 5'],
  ['fails for want of tests, as the baseline does', FAILS_EMPTY, run(FAILS_EMPTY), undefined],
  ['fails for want of tests, and is new', FAILS_EMPTY, run(undefined), undefined],
  ['finds no test, where the baseline ran uncounted ones', PASSES_EMPTY, run({}), 'found no test'],
  [
    'finds no test, where the lost ones can be named',
    PASSES_EMPTY,
    run({ tests: { named: [], unnamed: 1 } }),
    undefined,
  ],
  ['finds no test, as the baseline does', PASSES_EMPTY, run(PASSES_EMPTY), undefined],
])('the failure of a check that %s', (_, facts, baseline, failure) => {
  expect(resultsAgainst(run(facts), baseline).results.map((result) => result.failure)).toEqual([failure]);
});

const FAILS = { failure: 'exited with code 1' };
const check = (kind, folder, more = {}) => ({
  ...{ command: `cd ${folder} && ${kind}`, kind, folder, project: `node in ${folder}` },
  ...more,
});
const lint = (folder, more) => check('lint', folder, more);

test.each([
  ['fails in the baseline too', [lint('web', FAILS)], true],
  ['failed there under another command', [lint('web', { ...FAILS, command: 'yarn lint' })], true],
  ['failed there before its project moved', [lint('old', FAILS)], true],
  ['passes in the baseline', [lint('web')], false],
  ['is new', [check('test', 'web', FAILS)], false],
  ['is not the one that failed', [lint('web', { ...FAILS, command: 'prettier', name: 'format' })], false],
  ['is new, while that of another project fails', [lint('api', FAILS)], false],
])('a failed linter that %s', (_, before, isExcused) => {
  const { results, oldFailures } = resultsAgainst(runOf(lint('web', FAILS), lint('api')), runOf(...before));
  expect([oldFailures.length, failureIn({ results }) === undefined]).toEqual([Number(isExcused), isExcused]);
});

test('failed tests are never excused, and a new failure is told before an old one', () => {
  const red = check('test', 'api', FAILS);
  const { results } = resultsAgainst(
    runOf(red, check('test', 'web', FAILS)),
    runOf(red, check('test', 'web')),
  );
  expect(results.map(({ failsWithoutPatch }) => failsWithoutPatch)).toEqual([true, undefined]);
  expect(failureIn({ results }).project).toBe('node in web');
});

const WRITTEN = { command: './check.sh', kind: 'test' };
test.each([
  ['a linter alone', [lint('web')], 'no_test_ran'],
  ['a written linter alone', [{ ...WRITTEN, kind: 'lint' }], 'no_test_ran'],
  ['a written command beside a linter', [WRITTEN, lint('web')], undefined],
  [
    'a written command beside a guess that is not counted',
    [WRITTEN, check('test', 'web')],
    'tests_not_counted',
  ],
])('the verdict on %s', (_, results, because) => {
  expect(verdictOn({ results }).notVerifiedBecause).toBe(because);
});

const having = (folder, names, unnamed = 0) =>
  check('test', folder, {
    tests: { named: names.map((name) => ({ suites: [], name, status: 'passed' })), unnamed },
  });
test.each([
  [
    'a namesake in another project',
    [having('a', ['x']), having('b', ['x'])],
    [having('a', []), having('b', ['x'])],
    ['a › x'],
  ],
  [
    'a greater total in another',
    [having('a', ['x']), having('b', [], 1)],
    [having('a', []), having('b', [], 2)],
    ['a › x'],
  ],
  [
    'a new name in another',
    [having('a', [], 2), having('b', [])],
    [having('a', [], 1), having('b', ['x'])],
    [''],
  ],
  ['a project that has moved', [having('a', ['x'], 2)], [having('apps/a', ['x'], 2)], []],
])('what is lost, with %s', (_, before, after, lost) => {
  const comparison = compareTests(testsIn({ results: before }), testsIn({ results: after }));
  expect(comparison.lost.map(({ name }) => name)).toEqual(lost);
});
