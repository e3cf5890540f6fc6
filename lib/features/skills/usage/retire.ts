import type { SkillUse } from '../../../domain/outcome/skill-use.ts';
import { archivedRuns } from '../../../task/archive/history.ts';
import { isOwn, lifeOf, readSkills } from '../../../task/harness/skills.ts';
import type { LayerLimits } from '../../../util/settings/settings.ts';
import { repeatProblems } from '../checks/repeats.ts';
import { type Change, changeOf } from '../proposals/change.ts';
import type { SkillRepository } from '../proposals/repository.ts';
import { capProblem, snapshotOf, submitChanges } from '../proposals/submit.ts';
import { type Standing, standings } from './lifecycle.ts';
import { usesOf } from './report.ts';

/**
 * Proposes each skill that is due for the archive, in a pull request of its own, and gives what prevented any.
 * `pooled` is a global layer's use, over all its repositories. No agent runs. Safe to repeat.
 */
export async function proposeRetirements(
  repository: SkillRepository,
  limits: LayerLimits,
  pooled?: SkillUse[],
): Promise<string[]> {
  const tip = await repository.mirror.fetch(`refs/heads/${repository.branch}`);
  const library = tip ? (await readSkills(repository.mirror, tip)).filter(isOwn) : [];
  if (!tip || library.length === 0) return [];
  const uses = pooled ?? usesOf(await archivedRuns(repository.mirror, tip), 'project');
  const due = standings(library, uses, limits).filter(
    ({ state }) => state === 'unused' || state === 'surplus',
  );
  const problems: string[] = [];
  for (const standing of due) {
    const snapshot = { ...(await snapshotOf(repository)), tip };
    if (capProblem(snapshot.submissions)) break;
    const change = retirementOf(standing, limits);
    const by = `lifecycle-${change.name}-${lifeOf(standing.skill)}`;
    if (
      repeatProblems(change, snapshot.submissions).length === 0 &&
      !snapshot.submissions.some((submission) => submission.by === by)
    )
      problems.push(...(await submitChanges(snapshot, [change], { by, episodes: [] })).faults);
  }
  return problems;
}

function retirementOf({ skill, counts, state }: Standing, { capacity }: LayerLimits): Change {
  const reason =
    state === 'unused'
      ? 'Its probation is over, and no agent has loaded or viewed it.'
      : `More than ${capacity} mature skills are in use, and it is among the least loaded.`;
  const evidence = `Offered to ${counts.offered} request(s), loaded by ${counts.loads}, viewed by ${counts.views}.`;
  return changeOf({ action: 'archive', name: skill.name, reason, evidence }, [skill]);
}
