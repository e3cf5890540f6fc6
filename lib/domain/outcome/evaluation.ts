import { z } from 'zod';

export const EVAL_MODES = ['plan', 'process'] as const;
export const MAX_TRIALS = 10;

/** What an eval will run. It is fixed before the first trial, so that no result can shape it. */
export const EvalPlan = z.object({
  /** Commits of the control branch. Without a baseline, the candidate is only tried. */
  baseline: z.string().optional(),
  candidate: z.string(),
  /** The candidate is a pull request, and is tried as it would be once merged into the baseline. */
  isMerged: z.boolean().optional(),
  /** The commit that has the repository's own fixtures. */
  fixturesAt: z.string(),
  /** One that does not count can still show a regression. */
  fixtures: z.array(z.object({ name: z.string(), counts: z.boolean(), trials: z.number() })),
  /** In place of each fixture's own. */
  mode: z.enum(EVAL_MODES).optional(),
  /** The skills that the candidate adds or changes, each with the blob of its SKILL.md. */
  skills: z.array(z.object({ name: z.string(), version: z.string() })),
  /** Digests by which a later eval knows the candidate again, whatever its commit and its white space. */
  fingerprints: z.array(z.string()).optional(),
  /** Which attempt at the candidate this is, from 1. It sets how strong a proof must be. */
  attempt: z.number().optional(),
  /** By recent runs. Absent if none has a cost. */
  estimatedUsd: z.number().optional(),
  /** Of the daily budgets, when it was planned. */
  leftTodayUsd: z.number().optional(),
});
export type EvalPlan = z.infer<typeof EvalPlan>;

/** One run of an agent on a fixture. */
export const Trial = z.object({
  passed: z.boolean(),
  why: z.string(),
  /** As the budgets count it. */
  costUsd: z.number(),
  agentMs: z.number(),
  loaded: z.array(z.string()),
});
export type Trial = z.infer<typeof Trial>;

/** One trial of each arm on one fixture. A rerun confirms a regression, and is no part of the statistic. */
export const Pair = z.object({ fixture: z.string(), trial: z.number(), isRerun: z.boolean() });
export type Pair = z.infer<typeof Pair>;

export const PairResult = Pair.extend({
  baseline: Trial.optional(),
  candidate: Trial.optional(),
  /** Why it has no trials. */
  unfinished: z.string().optional(),
});
export type PairResult = z.infer<typeof PairResult>;

export const Verdict = z.enum(['proven', 'rejected', 'unproven']);
export type Verdict = z.infer<typeof Verdict>;

/** How the candidate fared against the baseline. */
export const Comparison = z.object({
  verdict: Verdict,
  reason: z.string(),
  /** The mean change in a fixture's pass rate, from -1 to 1, and its 95% interval. */
  effect: z.number(),
  interval: z.tuple([z.number(), z.number()]),
  /** One-sided, for a gain. */
  p: z.number(),
  wins: z.number(),
  losses: z.number(),
  ties: z.number(),
  regressions: z.array(z.string()),
  cost: z.object({ baselineUsd: z.number(), candidateUsd: z.number() }),
});
export type Comparison = z.infer<typeof Comparison>;

/** `run.json`. docs/using/learning.md describes the format. */
export const EvalRecord = z.object({
  schema_version: z.literal(1),
  id: z.string(),
  startedAt: z.iso.datetime(),
  runner: z.string(),
  model: z.string().optional(),
  /** No agent ran. */
  isDry: z.boolean().optional(),
  pull: z.number().optional(),
  plan: EvalPlan,
  pairs: z.array(PairResult),
  comparison: Comparison.optional(),
});
export type EvalRecord = z.infer<typeof EvalRecord>;

export const EvalDigest = EvalRecord.omit({ pairs: true }).extend({
  /** Of both arms, with the reruns. */
  costUsd: z.number(),
  /** The candidate's finished trials, without the reruns. */
  trials: z.number(),
  passes: z.number(),
});
export type EvalDigest = z.infer<typeof EvalDigest>;

export function digestOfEval({ pairs, ...record }: EvalRecord): EvalDigest {
  const trials = pairs.flatMap(({ candidate, isRerun }) => (candidate && !isRerun ? candidate : []));
  return {
    ...record,
    costUsd: pairs.reduce(
      (sum, pair) => sum + (pair.baseline?.costUsd ?? 0) + (pair.candidate?.costUsd ?? 0),
      0,
    ),
    trials: trials.length,
    passes: trials.filter(({ passed }) => passed).length,
  };
}

export function pairKey({ fixture, trial, isRerun }: Pair): string {
  return `${fixture}-${isRerun ? 'rerun' : 'trial'}-${trial}`;
}

/** A fixture's finished pairs, and each arm's passes in them. */
export function tallyOf(
  results: PairResult[],
  fixture: string,
  isRerun = false,
): Record<'pairs' | 'baseline' | 'candidate', number> {
  const pairs = results.filter(
    (pair) => pair.fixture === fixture && pair.isRerun === isRerun && pair.candidate,
  );
  const passes = (arm: 'baseline' | 'candidate'): number => pairs.filter((pair) => pair[arm]?.passed).length;
  return { pairs: pairs.length, baseline: passes('baseline'), candidate: passes('candidate') };
}

export function agentRunsOf({ baseline, fixtures }: Pick<EvalPlan, 'baseline' | 'fixtures'>): number {
  return fixtures.reduce((sum, { trials }) => sum + trials, 0) * (baseline ? 2 : 1);
}

/**
 * The `p` that a proof needs. The first attempt gets 4% and all later ones share 1%, so however often
 * a useless candidate is tried, the chance that any attempt proves it is at most 5%.
 */
export function levelOfProof(attempt = 1): number {
  return attempt <= 1 ? 0.04 : 0.01 / (attempt * (attempt - 1));
}

/** With fewer fixtures, even a win on each is too likely to be chance. */
export function fewestToProve(attempt = 1): number {
  return Math.ceil(-Math.log2(levelOfProof(attempt)));
}

export const FEWEST_TO_PROVE: number = fewestToProve();

export function countedIn({ fixtures }: Pick<EvalPlan, 'fixtures'>): number {
  return fixtures.filter(({ counts }) => counts).length;
}
