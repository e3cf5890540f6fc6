import { z } from 'zod';
import { Verdict } from '../../../lib/domain/outcome/evaluation.ts';
import { Timestamp } from './common.ts';

export const Comparison = z.object({
  verdict: Verdict,
  reason: z.string(),
  effect: z.number().describe("The mean change in a fixture's pass rate, from -1 to 1"),
  interval: z.object({ low: z.number(), high: z.number() }).describe("The effect's 95% interval"),
  p: z.number().describe('One-sided, for a gain'),
  wins: z.number(),
  losses: z.number(),
  ties: z.number(),
  regressions: z.array(z.string()),
  baseline_cost_usd: z.number(),
  candidate_cost_usd: z.number(),
});
export type Comparison = z.infer<typeof Comparison>;

export const EvalBrief = z
  .object({
    id: z.string(),
    started_at: Timestamp,
    runner: z.string(),
    model: z.string().nullable(),
    is_dry: z.boolean().describe('No agent ran'),
    pull_number: z.number().nullable(),
    baseline_commit: z.string().nullable(),
    candidate_commit: z.string(),
    skills: z.array(z.string()).describe('Those that the candidate adds or changes'),
    fixture_count: z.int(),
    trial_count: z.int().describe("The candidate's finished trials, without the reruns"),
    pass_count: z.int(),
    cost_usd: z.number().describe('Of both arms, with the reruns'),
    comparison: Comparison.nullable().describe('Null if the candidate was only tried'),
  })
  .meta({ id: 'EvalBrief' });
export type EvalBrief = z.infer<typeof EvalBrief>;

const Trial = z.object({
  passed: z.boolean(),
  why: z.string(),
  cost_usd: z.number(),
  agent_ms: z.number(),
  loaded_skills: z.array(z.string()),
});

const Tally = z.object({
  finished: z.int(),
  baseline_passes: z.int().nullable(),
  candidate_passes: z.int(),
});

export const Eval = EvalBrief.extend({
  fixtures: z.array(
    Tally.extend({
      name: z.string(),
      counts: z.boolean().describe('One that does not count can still show a regression'),
      planned: z.number().describe('Trials for each arm'),
      rerun: Tally.nullable().describe('It confirms a regression, and is no part of the statistic'),
      pairs: z.array(
        z.object({
          trial: z.number(),
          is_rerun: z.boolean(),
          baseline: Trial.nullable(),
          candidate: Trial.nullable(),
          unfinished: z.string().nullable().describe('Why it has no trials'),
        }),
      ),
    }),
  ),
}).meta({ id: 'Eval' });
export type Eval = z.infer<typeof Eval>;
export type EvalFixture = Eval['fixtures'][number];
