import type { SkillDigest, SkillReport } from '../../../lib/domain/outcome/library.ts';
import type { Reflection as StoredReflection } from '../../../lib/domain/outcome/proposal.ts';
import type { Reflection, RepoSkill, RepoSkillBrief } from '../schemas/library.ts';

export function skillBriefOf(skill: SkillDigest): RepoSkillBrief {
  const { name, layer, state, category, description, maturity, outcomes, verdict } = skill;
  const { offered: requests, loads, views, updates } = skill.use;
  return {
    ...{ name, layer, state, category, description, maturity, outcomes, verdict },
    use: { requests, loads, views, updates },
    eval_id: skill.eval ?? null,
  };
}

export function skillOf(skill: SkillReport): RepoSkill {
  return {
    ...skillBriefOf(skill),
    manifest: skill.manifest,
    ledger: skill.ledger.map((line) => ({
      timestamp: line.at,
      action: line.action,
      reason: line.reason,
      evidence: line.evidence,
      evidence_run_id: line.run ?? null,
      proposed_by: line.by ?? null,
      sources: line.sources ?? [],
      absorbs: line.absorbs ?? [],
      absorbed_into: line.absorbed_into ?? null,
    })),
  };
}

export function reflectionOf({ proposals, faults, branch, pull }: StoredReflection): Reflection {
  return { proposals, faults, is_rejected: proposals.length > 0 && !branch, pull_request: pull ?? null };
}
