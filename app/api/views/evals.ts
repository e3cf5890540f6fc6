import {
  digestOfEval,
  type EvalDigest,
  type EvalRecord,
  type Comparison as StoredComparison,
  type Trial,
  tallyOf,
} from '../../../lib/domain/outcome/evaluation.ts';
import type { Comparison, Eval, EvalBrief, EvalFixture } from '../schemas/evals.ts';

export function comparisonOf({ interval: [low, high], cost, ...stats }: StoredComparison): Comparison {
  return {
    ...stats,
    interval: { low, high },
    baseline_cost_usd: cost.baselineUsd,
    candidate_cost_usd: cost.candidateUsd,
  };
}

export function evalBriefOf(digest: EvalDigest): EvalBrief {
  const { id, runner, plan, comparison } = digest;
  return {
    id,
    started_at: digest.startedAt,
    runner,
    model: digest.model ?? null,
    is_dry: digest.isDry ?? false,
    pull_number: digest.pull ?? null,
    baseline_commit: plan.baseline ?? null,
    candidate_commit: plan.candidate,
    skills: plan.skills.map(({ name }) => name),
    fixture_count: plan.fixtures.length,
    trial_count: digest.trials,
    pass_count: digest.passes,
    cost_usd: digest.costUsd,
    comparison: comparison ? comparisonOf(comparison) : null,
  };
}

export function evalOf(record: EvalRecord): Eval {
  const { plan, pairs } = record;
  const tally = (name: string, isRerun: boolean): NonNullable<EvalFixture['rerun']> => {
    const { pairs: finished, baseline, candidate } = tallyOf(pairs, name, isRerun);
    return { finished, baseline_passes: plan.baseline ? baseline : null, candidate_passes: candidate };
  };
  const fixtures = plan.fixtures.map(({ name, counts, trials }): EvalFixture => {
    const own = pairs
      .filter(({ fixture }) => fixture === name)
      .sort((a, b) => Number(a.isRerun) - Number(b.isRerun) || a.trial - b.trial);
    return {
      ...{ name, counts, planned: trials, ...tally(name, false) },
      rerun: own.some(({ isRerun }) => isRerun) ? tally(name, true) : null,
      pairs: own.map(({ trial, isRerun, baseline, candidate, unfinished }) => ({
        trial,
        is_rerun: isRerun,
        baseline: trialOf(baseline),
        candidate: trialOf(candidate),
        unfinished: unfinished ?? null,
      })),
    };
  });
  return { ...evalBriefOf(digestOfEval(record)), fixtures };
}

function trialOf(trial: Trial | undefined): EvalFixture['pairs'][number]['candidate'] {
  if (!trial) return null;
  const { passed, why, costUsd, agentMs, loaded } = trial;
  return { passed, why, cost_usd: costUsd, agent_ms: agentMs, loaded_skills: loaded };
}
