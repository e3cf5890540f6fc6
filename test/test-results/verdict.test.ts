import { expect, test } from 'vitest';
import { resultsAgainst } from '../../lib/domain/test-results/verdict.ts';

const run = (facts, more = {}) => ({ results: facts ? [{ command: 'pytest', ...facts }] : [], ...more });
const FAILS_EMPTY = { foundNoTest: true, failure: 'exited with 5' };
const PASSES_EMPTY = { foundNoTest: true };

test.each([
  ['fails for want of tests, where the baseline passes', FAILS_EMPTY, run({}), 'exited with 5'],
  ['fails for want of tests, as the baseline does', FAILS_EMPTY, run(FAILS_EMPTY), undefined],
  ['fails for want of tests, and is new', FAILS_EMPTY, run(undefined), undefined],
  ['finds no test, where the baseline ran uncounted ones', PASSES_EMPTY, run({}), 'found no test'],
  ['finds no test, where the lost ones can be named', PASSES_EMPTY, run({}, { tests: {} }), undefined],
  ['finds no test, as the baseline does', PASSES_EMPTY, run(PASSES_EMPTY), undefined],
])('the failure of a check that %s', (_, facts, baseline, failure) => {
  expect(resultsAgainst(run(facts), baseline)).toEqual([{ command: 'pytest', failure }]);
});
