import { z } from 'zod';
import { Verdict } from '../../../lib/domain/outcome/evaluation.ts';
import { SKILL_STATES } from '../../../lib/domain/outcome/library.ts';
import { ACTIONS } from '../../../lib/domain/outcome/proposal.ts';
import { Layer } from '../../../lib/domain/outcome/skill-use.ts';
import { Timestamp } from './common.ts';

const Action = z.enum(ACTIONS);
const Pull = z.object({ number: z.number(), url: z.string() });
const Outcomes = z.object({
  runs: z.number(),
  succeeded: z.number().describe('Pushed, with no failed verification'),
});

export const SkillQuery = z.object({
  archived: z
    .enum(['true', 'false'])
    .optional()
    .describe('By default, the live skill of that name, or else the archived one'),
});

export const RepoSkillBrief = z
  .object({
    name: z.string(),
    layer: Layer,
    state: z.enum(SKILL_STATES),
    category: z.string(),
    description: z.string(),
    use: z
      .object({ requests: z.number(), loads: z.number(), views: z.number(), updates: z.number() })
      .describe('Since it was made, or last restored. A request is an agent turn to which it was offered'),
    maturity: z.number().describe('The requests after which probation ends'),
    outcomes: z
      .object({ with: Outcomes, without: Outcomes })
      .describe('The `process` runs that loaded it, and those that did not. An observation, and no proof'),
    verdict: Verdict.describe('Of the newest comparison of this very text'),
    eval_id: z.string().nullable(),
  })
  .meta({ id: 'RepoSkillBrief' });
export type RepoSkillBrief = z.infer<typeof RepoSkillBrief>;

export const RepoSkill = RepoSkillBrief.extend({
  manifest: z.string().describe('Its `SKILL.md`'),
  ledger: z
    .array(
      z.object({
        timestamp: Timestamp,
        action: Action,
        reason: z.string(),
        evidence: z.string(),
        evidence_run_id: z.string().nullable(),
        proposed_by: z.string().nullable(),
        sources: z.array(z.string()),
        absorbs: z.array(z.string()),
        absorbed_into: z.string().nullable(),
      }),
    )
    .describe("Oldest first. Empty for a person's own skill"),
}).meta({ id: 'RepoSkill' });
export type RepoSkill = z.infer<typeof RepoSkill>;

export const SkillProposal = z
  .object({
    branch: z.string(),
    pull_request: Pull,
    changes: z.array(z.object({ action: Action, name: z.string(), description: z.string() })),
  })
  .meta({ id: 'SkillProposal' });
export type SkillProposal = z.infer<typeof SkillProposal>;

export const Reflection = z.object({
  proposals: z.array(z.object({ action: Action, name: z.string(), faults: z.array(z.string()) })),
  faults: z.array(z.string()).describe('Of the set as a whole'),
  is_rejected: z.boolean().describe('A set lands whole or not at all'),
  pull_request: Pull.nullable(),
});
export type Reflection = z.infer<typeof Reflection>;
