import type { Declined } from '../../../domain/intent/declined.ts';
import type { TaskPayload } from '../../../domain/intent/payload.ts';
import { directInput } from '../../../domain/messages/input.ts';
import type { Context } from '../../../requests/context.ts';
import { UserError } from '../../../util/user-error.ts';
import { homeOf, withSkillRepository } from '../../skills/use-cases/skill-repositories.ts';
import { budgetFor, planEval } from '../plan.ts';

/** Decides what an eval of a pull request will run. Its instructions are the names of fixtures. */
export async function gatherEval(
  context: Context,
  payload: Omit<TaskPayload, 'input'>,
  { instructions, actor }: { instructions: string; actor: string },
): Promise<Pick<TaskPayload, 'input' | 'eval' | 'limits'> | Declined> {
  const { thread, headSha, baseSha, flags, limits, policy } = payload;
  const visible = await context.reader.visible(instructions, actor);
  if (!visible) return { declined: 'unreadable', text: 'instructions' };
  const names = visible.text.normalize('NFKC').match(/[^\s,、`]+/g) ?? [];
  const budgets = {
    runUsd: Infinity,
    repositoryDailyUsd: policy.limits.daily_budget_usd,
    dailyUsd: context.settings.ceilings.dailyBudgetUsd,
  };
  const leftTodayUsd = await context.store
    .meter({ id: 'none', repositoryId: thread.repository.id }, budgets)
    .remainingUsd();
  try {
    const plan = await withSkillRepository(context, homeOf(payload), async ({ mirror, branch }) => {
      await mirror.obtain(baseSha, `refs/heads/${branch}`);
      await mirror.obtain(headSha, `refs/pull/${thread.number}/head`);
      return planEval(mirror, {
        baseline: baseSha,
        candidate: headSha,
        isMerged: true,
        leftTodayUsd,
        fixturesAt: baseSha,
        names,
        trials: flags.trials,
      });
    });
    const budgetUsd = budgetFor(plan, flags.budgetUsd, policy, context.settings);
    const text = plan.fixtures
      .map(
        ({ name, counts, trials }) =>
          `${name}: ${trials} trial(s) for each arm${counts ? '' : ', does not count'}`,
      )
      .join('\n');
    return {
      eval: plan,
      limits: { ...limits, budgetUsd },
      input: { ...directInput(names.join(' '), 'Compare the harnesses'), text },
    };
  } catch (error) {
    if (error instanceof UserError) return { declined: 'cannot be evaluated', problem: error.message };
    throw error;
  }
}
