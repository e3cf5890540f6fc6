import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseFixtures, countsFor } from '../../lib/features/eval/fixtures/selection.ts';
import { meanInterval, signFlipP } from '../../lib/features/eval/verdict/statistic.ts';
import { compare, pendingPairs } from '../../lib/features/eval/verdict/verdict.ts';

const times = (count, value) => Array(count).fill(value);

// By listing every assignment of signs, in Python's exact fractions. The fourth is also McNemar's exact test on 9 and 2.
test.each([
  [times(5, 1), 1 / 32],
  [times(4, 1), 1 / 16],
  [[3, 2, -1, 0, 1, 1, 2, -2, 3], 11 / 128],
  [[...times(9, 1), -1, -1, ...times(9, 0)], 67 / 2048],
  [[-2, -1, 1], 7 / 8],
  [[], 1],
])('the sign-flip test on %j gives %d', (differences, p) => {
  expect(signFlipP(differences)).toBe(p);
});

// By Bonett and Price's formula for paired proportions.
test.each([
  [[...times(9, 1), -1, -1, ...times(9, 0)], 0.025774, 0.610589],
  [times(5, 0), -0.395973, 0.395973],
  [times(5, 1), 0.195836, 1],
])('the interval of %j is %d to %d', (values, low, high) => {
  expect(meanInterval(values)).toEqual([expect.closeTo(low, 5), expect.closeTo(high, 5)]);
});

/** Runs an eval to its end. `trial` says whether an arm passes a pair, or gives the whole trial. */
function evaluate(count, trials, trial, counts = () => true) {
  const plan = {
    baseline: 'b',
    fixtures: times(count).map((_, i) => ({ name: `${i}`, counts: counts(i), trials })),
  };
  const results = [];
  for (let pending = pendingPairs(plan, results); pending.length > 0; pending = pendingPairs(plan, results)) {
    for (const pair of pending) {
      const of = (arm) => {
        const given = trial(arm === 'candidate', Number(pair.fixture), pair);
        return typeof given === 'boolean' ? { passed: given, costUsd: 1 } : given;
      };
      results.push({ ...pair, baseline: of('baseline'), candidate: of('candidate') });
    }
  }
  return { ...compare(plan, results), results };
}

/** Each fixture has its own chance, whose log-odds the skill shifts. */
function simulate(count, trials, shift, repeats) {
  const draws = fc.sample(fc.noBias(fc.nat(2 ** 30 - 1)), {
    seed: 7,
    numRuns: repeats * count * (2 * trials + 3),
  });
  const random = () => draws.pop() / 2 ** 30;
  const evals = times(repeats).map(() => {
    const chances = times(count).map(random);
    const shifted = (chance) => 1 / (1 + Math.exp(-shift) * (1 / chance - 1));
    return evaluate(
      count,
      trials,
      (isCandidate, i) => random() < (isCandidate ? shifted(chances[i]) : chances[i]),
    );
  });
  const share = (holds) => evals.filter(holds).length / repeats;
  return {
    proven: share(({ verdict }) => verdict === 'proven'),
    scoredHigher: share(({ effect }) => effect > 1e-9),
  };
}

test.each([
  [10, 3],
  [20, 3],
  [30, 1],
])(
  'on %d fixtures with %d trial(s), a useless skill scores higher often, and is proven at most 5% of the time',
  (count, trials) => {
    const { proven, scoredHigher } = simulate(count, trials, 0, 1000);
    expect(proven).toBeLessThanOrEqual(0.05);
    expect(scoredHigher).toBeGreaterThan(0.35);
  },
);

test('a large gain is nearly always proven', () => {
  expect(simulate(20, 3, 2.5, 200).proven).toBeGreaterThan(0.9);
});

test.each([
  ['five wins', 5, (isCandidate) => isCandidate, 'proven'],
  ['four wins', 4, (isCandidate) => isCandidate, 'unproven'],
  ['five losses', 5, (isCandidate) => !isCandidate, 'rejected'],
  ['a regression beside twenty wins', 21, (isCandidate, i) => isCandidate === i > 0, 'rejected'],
  [
    'a fall that a rerun does not repeat',
    21,
    (isCandidate, i, { isRerun }) => isRerun || isCandidate === i > 0,
    'proven',
  ],
  [
    'wins that cost 20% more',
    5,
    (isCandidate) => ({ passed: isCandidate, costUsd: isCandidate ? 1.2 : 1 }),
    'proven',
  ],
  [
    'wins that cost 21% more',
    5,
    (isCandidate) => ({ passed: isCandidate, costUsd: isCandidate ? 1.21 : 1 }),
    'rejected',
  ],
  ['wins, with a pair unfinished', 9, (isCandidate, i) => (i > 0 ? isCandidate : undefined), 'unproven'],
])('%s: %s', (_, count, trial, verdict) => {
  expect(evaluate(count, 1, trial).verdict).toBe(verdict);
});

test('a fixture that does not count adds no win, and can still reject', () => {
  expect(
    evaluate(
      5,
      3,
      (isCandidate) => isCandidate,
      (i) => i > 0,
    ),
  ).toMatchObject({ verdict: 'unproven', wins: 4 });
  expect(
    evaluate(
      6,
      1,
      (isCandidate, i) => isCandidate === i > 0,
      (i) => i > 0,
    ),
  ).toMatchObject({ verdict: 'rejected', losses: 0, regressions: ['0'] });
});

test('the newest twenty that no skill was learned from count, with a few shipped ones as guards', () => {
  const day = (number) => `2026-03-${String(number).padStart(2, '0')}T00:00:00Z`;
  const own = times(30).map((_, i) => ({
    name: `m${i}`,
    tree: 't',
    manifest: { created_at: day(30 - i), numbers: [i], runs: [`run_${i}`] },
  }));
  const all = [...own, { name: 'shipped', manifest: { numbers: [], runs: [] } }];
  const skills = (until) => [
    { name: 'merged', ledger: [{ absorbs: ['between'] }] },
    { name: 'between', ledger: [{ absorbs: ['first'] }] },
    { name: 'first', ledger: [{ until }] },
    { name: 'other', ledger: [{ until: day(31), sources: ['issue-1', 'run_2'] }] },
  ];
  const chosen = (until) =>
    chooseFixtures(all, countsFor(skills(until), ['merged']), { names: [], trials: 3 });

  expect(chosen(day(26))).toEqual([
    { name: 'm0', counts: true, trials: 3 },
    { name: 'm3', counts: true, trials: 3 },
    { name: 'shipped', counts: false, trials: 1 },
  ]);
  expect(chosen(day(1))).toHaveLength(21);
});

test('a rise in cost that one fixture makes rejects nothing, and proves nothing', () => {
  const trial = (isCandidate, i) => ({ passed: isCandidate, costUsd: isCandidate && i === 0 ? 9 : 1 });
  expect(evaluate(5, 1, trial)).toMatchObject({
    verdict: 'unproven',
    reason: expect.stringContaining('may be chance'),
  });
});
