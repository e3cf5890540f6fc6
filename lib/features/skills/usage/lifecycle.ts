import type { SkillState } from '../../../domain/outcome/library.ts';
import { type Counts, type SkillUse, sumOf } from '../../../domain/outcome/skill-use.ts';
import { isOwn, lifeOf, type StoredSkill } from '../../../task/harness/skills.ts';
import type { LayerLimits } from '../../../util/settings/settings.ts';

/** A skill, with how much it is used and the state that follows from that. */
export interface Standing {
  skill: StoredSkill;
  counts: Counts;
  state: SkillState;
}

export function isUseOf(skill: StoredSkill): (use: SkillUse) => boolean {
  return ({ name, life }) => name === skill.name && life === lifeOf(skill);
}

/** Where each skill of one layer stands. Only requests count, so a quiet month retires nothing. */
export function standings(
  library: StoredSkill[],
  uses: SkillUse[],
  { maturity, capacity }: LayerLimits,
): Standing[] {
  const all = library.map((skill): Standing => {
    const counts = sumOf(uses.filter(isUseOf(skill)));
    return { skill, counts, state: stateOf(skill, counts, maturity) };
  });
  const rateOf = ({ counts }: Standing): number => counts.loads / counts.offered;
  // One that is only ever viewed has no rate to be ranked by.
  const surplus = all
    .filter(({ state, counts }) => state === 'mature' && counts.loads > 0)
    .sort((a, b) => rateOf(b) - rateOf(a) || b.skill.name.localeCompare(a.skill.name))
    .slice(capacity);
  return all.map((standing) => (surplus.includes(standing) ? { ...standing, state: 'surplus' } : standing));
}

function stateOf(skill: StoredSkill, { offered, loads, views }: Counts, maturity: number): SkillState {
  if (skill.isArchived) return 'archived';
  if (!isOwn(skill)) return 'unmanaged';
  if (offered < maturity) return 'probation';
  return loads + views === 0 ? 'unused' : 'mature';
}
