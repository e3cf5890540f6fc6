import { COMMAND_SPECS, isLearning } from '../../domain/commands/table.ts';
import type { FollowUp, Run, TaskIntent } from '../../domain/intent/intent.ts';
import { pullRequestFor } from '../../domain/messages/pages.ts';
import { withVerdict } from '../../domain/messages/skill-pull.ts';
import { linksOf } from '../../domain/messages/text/file-links.ts';
import type { Outcome } from '../../domain/outcome/outcome.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { markerIn } from '../../features/skills/proposals/repository.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { postReview } from '../reporting/post-review.ts';
import { sourceOf } from './task-of.ts';

/** Posts a review's findings, or sees to it that a branch of Lathe's own has its pull request. Safe to repeat. */
export async function deliverFollowUp(
  context: Context,
  task: TaskIntent,
  run: Run,
  report: RunReport,
): Promise<FollowUp | undefined> {
  const { store, github } = context;
  const { thread, target, headSha, isNewBranch, command } = task.payload;
  const { outcome, agentSummary } = report;
  if ((await store.intents.get(task.id)).state !== 'running') return undefined;
  if (outcome.kind === 'evaluated') return showVerdict(context, task, outcome);
  if (isLearning(command)) return undefined;
  if (outcome.kind === 'reviewed') {
    const findings = (await recall(store.journal(run), 'work'))?.findings ?? [];
    const links = linksOf(report, task.payload);
    const review = { runId: run.id, headSha, summary: agentSummary ?? '', findings, links };
    return { kind: 'review', ...(await postReview(context, thread, review)) };
  }
  // An unchanged branch may still lack the pull request that an earlier run could not open.
  const lastFollowUp = (await store.intents.ofThread(thread)).findLast((intent) => intent.run?.sequel)?.run
    ?.sequel;
  const hasWork =
    outcome.kind === 'pushed' ||
    (outcome.kind === 'unchanged' && !isNewBranch && lastFollowUp?.kind === 'refused');
  const isOwnBranch = target.aside || (target.kind !== 'pr' && COMMAND_SPECS[command].result === 'commit');
  if (!isOwnBranch || !hasWork) return undefined;
  const pull = pullRequestFor({ ...task.payload, source: sourceOf(task), requester: task.requester }, report);
  const { number, htmlUrl: url } = await github.repository(thread.repository).openPullRequest(pull);
  return { kind: 'pull-request', number, url };
}

/** A skill's pull request says "unproven" until an eval says otherwise. */
async function showVerdict(
  { github }: Context,
  { payload: { thread, headSha } }: TaskIntent,
  { comparison, recordUrl }: Extract<Outcome, { kind: 'evaluated' }>,
): Promise<undefined> {
  const client = github.repository(thread.repository);
  const { body } = await client.pullRequest(thread.number);
  const edited = withVerdict(body, comparison.verdict, { sha: headSha, url: recordUrl });
  if (markerIn(body) && edited !== body) await client.editDescription(thread.number, edited);
}
