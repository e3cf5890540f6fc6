import { expect, test } from 'vitest';
import { agreed, changedTestsOf, mayBeChance, proofOf } from '../../lib/domain/test-results/proof.ts';

/** `!` before a name fails it. */
function run(...names) {
  const named = names.map((name) => ({
    suites: [],
    name: name.replace('!', ''),
    status: name.startsWith('!') ? 'failed' : 'passed',
  }));
  return { hasFailed: names.some((name) => name.startsWith('!')), tests: { named, unnamed: 0 } };
}
const source = (value) => `test('timing', () => wait(5));\ntest('sum', () => equal(sum(), ${value}));`;
const files = [{ path: 'a.test.js', before: source(1), after: source(2) }];
const passing = run('timing', 'sum');

test('only the failure of an untouched test calls for a second run', () => {
  expect(mayBeChance(run('timing', '!sum'), passing, files)).toBe(false);
  expect(mayBeChance(run('!timing', 'sum'), passing, files)).toBe(true);
});

test('a test that fails in one run of two is neither changed nor proof', () => {
  expect(changedTestsOf(agreed(run('!timing', 'sum'), run('timing', '!sum')), files)).toEqual([]);
  const testsAlone = agreed(run('!timing', '!sum'), run('timing', '!sum'));
  expect(proofOf({ baseline: passing, testsAlone, patched: passing, added: [], files })).toEqual([
    { name: 'sum', before: 'failed' },
  ]);
});

test.each([
  ['another test', run('!sum')],
  ['a linter', { hasFailed: true }],
])('a new test that was left out after %s had failed proves nothing', (_, testsAlone) => {
  const patched = run('sum', 'new');
  const facts = { baseline: run('sum'), testsAlone, patched, files, added: patched.tests.named.slice(1) };
  expect(proofOf(facts)).toContainEqual({ name: 'new', before: 'unknown' });
});
