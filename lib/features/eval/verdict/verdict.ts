import { attemptText } from '../../../domain/messages/evaluation.ts';
import {
  type Comparison,
  type EvalPlan,
  fewestToProve,
  levelOfProof,
  type Pair,
  type PairResult,
  pairKey,
  tallyOf,
} from '../../../domain/outcome/evaluation.ts';
import { mean, meanInterval, signFlipP, total } from './statistic.ts';

/** For harm and cost. A gain is held to `levelOfProof`. */
const SIGNIFICANCE = 0.05;
const MOST_COST_RISE = 0.2;
const ROUNDING_USD = 1e-9;
const FEWEST_RERUNS = 3;

type Design = Pick<EvalPlan, 'baseline' | 'fixtures' | 'attempt'>;
type Checks = { isWhole: boolean; harmP: number; costP: number };

/** The pairs that are still to run, in their order: every fixture once, before any has its second trial. */
export function pendingPairs(plan: Design, results: PairResult[]): Pair[] {
  const done = new Set(results.map(pairKey));
  const missing = (fixtures: Design['fixtures'], isRerun: boolean): Pair[] =>
    fixtures
      .flatMap(({ name, trials }) =>
        Array.from({ length: trials }, (_, i) => ({ fixture: name, trial: i + 1, isRerun })),
      )
      .filter((pair) => !done.has(pairKey(pair)))
      .sort((a, b) => a.trial - b.trial);
  const first = missing(plan.fixtures, false);
  if (first.length > 0 || !plan.baseline) return first;
  const firstResults = results.filter(({ isRerun }) => !isRerun);
  // No rerun can save a candidate that is rejected already.
  return compare(plan, firstResults).verdict === 'rejected' ? [] : missing(suspects(plan, results), true);
}

/** The gate. Its unit is the fixture, and never the run. */
export function compare(plan: Design, results: PairResult[]): Comparison {
  const tallies = plan.fixtures.map(({ name, counts }) => ({ counts, ...tallyOf(results, name) }));
  const counted = tallies.filter(({ counts, pairs }) => counts && pairs > 0);
  const differences = counted.map(({ baseline, candidate }) => candidate - baseline);
  const changes = counted.map(({ baseline, candidate, pairs }) => (candidate - baseline) / pairs);
  const costRises = plan.fixtures.map(({ name }) =>
    costsMore(costOf(results.filter(({ fixture }) => fixture === name))) ? 1 : -1,
  );
  const fallen = suspects(plan, results);
  const figures = {
    effect: mean(changes),
    interval: meanInterval(changes),
    p: signFlipP(differences),
    wins: differences.filter((difference) => difference > 0).length,
    losses: differences.filter((difference) => difference < 0).length,
    ties: differences.filter((difference) => difference === 0).length,
    regressions: fallen.filter((fixture) => fell(results, fixture, true)).map(({ name }) => name),
    cost: costOf(results),
  };
  const isWhole =
    plan.fixtures.every(({ name, trials }) => tallyOf(results, name).pairs === trials) &&
    fallen.every(({ name, trials }) => tallyOf(results, name, true).pairs === trials);
  return {
    ...figures,
    ...verdictOn(figures, {
      attempt: plan.attempt,
      isWhole,
      costP: signFlipP(costRises),
      harmP: signFlipP(differences.map((each) => -each)),
    }),
  };
}

function verdictOn(
  { p, wins, losses, regressions, cost }: Omit<Comparison, 'verdict' | 'reason'>,
  { attempt, isWhole, harmP, costP }: Pick<Design, 'attempt'> & Checks,
): Pick<Comparison, 'verdict' | 'reason'> {
  if (harmP <= SIGNIFICANCE) return { verdict: 'rejected', reason: 'It does significant harm.' };
  if (regressions.length > 0)
    return {
      verdict: 'rejected',
      reason: 'A fixture fell from always passing to always failing, and did so again.',
    };
  // Otherwise, stopping an eval while it looks good could prove anything.
  if (!isWhole) return { verdict: 'unproven', reason: 'Not every trial was run.' };
  if (costsMore(cost)) {
    const reason = `It raises the cost by more than ${MOST_COST_RISE * 100}%`;
    return costP <= SIGNIFICANCE
      ? { verdict: 'rejected', reason: `${reason}.` }
      : { verdict: 'unproven', reason: `${reason}, though that may be chance.` };
  }
  return verdictOnGain({ p, wins, losses }, attempt);
}

/** For a candidate that has passed every other test. */
export function verdictOnGain(
  { p, wins, losses }: Pick<Comparison, 'p' | 'wins' | 'losses'>,
  attempt = 1,
): Pick<Comparison, 'verdict' | 'reason'> {
  if (p <= levelOfProof(attempt))
    return { verdict: 'proven', reason: 'The gain is significant, with no regression.' };
  const fewest = fewestToProve(attempt);
  const reason =
    wins + losses < fewest
      ? `Fewer than ${fewest} of the fixtures that count came out differently.`
      : 'Chance could explain the difference.';
  return { verdict: 'unproven', reason: attempt > 1 ? `${reason} ${attemptText(attempt)}` : reason };
}

function costOf(results: PairResult[]): Comparison['cost'] {
  const spentBy = (arm: 'baseline' | 'candidate'): number =>
    total(results.map((pair) => (pair.isRerun ? 0 : (pair[arm]?.costUsd ?? 0))));
  return { baselineUsd: spentBy('baseline'), candidateUsd: spentBy('candidate') };
}

function costsMore({ baselineUsd, candidateUsd }: Comparison['cost']): boolean {
  return candidateUsd > baselineUsd * (1 + MOST_COST_RISE) + ROUNDING_USD;
}

/** Those that the baseline always passed and the candidate never, each with the size of its rerun. */
function suspects({ fixtures }: Design, results: PairResult[]): Design['fixtures'] {
  return fixtures
    .filter((fixture) => fell(results, fixture, false))
    .map((fixture) => ({ ...fixture, trials: Math.max(fixture.trials, FEWEST_RERUNS) }));
}

function fell(
  results: PairResult[],
  { name, trials }: Design['fixtures'][number],
  isRerun: boolean,
): boolean {
  const { baseline, candidate } = tallyOf(results, name, isRerun);
  return baseline === trials && candidate === 0;
}
