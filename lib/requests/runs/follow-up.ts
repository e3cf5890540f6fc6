import { COMMAND_SPECS, isLearning, proposesPolicy, triesPolicy } from '../../domain/commands/table.ts';
import { peopleBehind } from '../../domain/intent/independence.ts';
import type { FollowUp, Run, TaskIntent } from '../../domain/intent/intent.ts';
import { withVerdict } from '../../domain/messages/skill-pull.ts';
import { linksOf } from '../../domain/messages/text/file-links.ts';
import type { Outcome } from '../../domain/outcome/outcome.ts';
import type { RunReport } from '../../domain/outcome/report.ts';
import { markerIn } from '../../features/skills/proposals/repository.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Context } from '../context.ts';
import { wordsBeforeUndo } from '../pulls/before-undo.ts';
import { keepTrue, notUpdatedNote, type Presented, presentBranch } from '../pulls/present.ts';
import type { PullAccess } from '../pulls/settings.ts';
import { postReview } from '../reporting/post-review.ts';
import { workOf } from './task-of.ts';

type Finished = { run: Run; report: RunReport } & Pick<PullAccess, 'givesUpOn'>;

/** Posts a review's findings, or sees to it that a branch of Lathe's own has a true pull request. Safe to repeat. */
export async function deliverFollowUp(
  context: Context,
  task: TaskIntent,
  finished: Finished,
): Promise<FollowUp | undefined> {
  const { store } = context;
  const { thread, headSha, command } = task.payload;
  const { run, report } = finished;
  const { outcome, agentSummary } = report;
  if ((await store.intents.get(task.id)).state !== 'running') return undefined;
  if (outcome.kind === 'evaluated') return showVerdict(context, task, outcome);
  if (isLearning(command) || triesPolicy(command)) return undefined;
  if (outcome.kind === 'reviewed') {
    const findings = (await recall(store.journal(run), 'work'))?.findings ?? [];
    const links = linksOf(report, task.payload);
    const review = { runId: run.id, headSha, summary: agentSummary ?? '', findings, links };
    return { kind: 'review', ...(await postReview(context, thread, review)) };
  }
  return showOnPullRequest(context, task, finished);
}

async function showOnPullRequest(
  context: Context,
  task: TaskIntent,
  { run, report, givesUpOn }: Finished,
): Promise<FollowUp | undefined> {
  const { thread, target, command, undoes } = task.payload;
  const client = context.github.repository(thread.repository);
  const access = { client, isPersonal: false, givesUpOn };
  const work = {
    ...task.payload,
    ...workOf(task.payload),
    ...{ runId: run.id, requester: task.requester, report, journal: context.store.journal(run) },
    restores: undoes ? (opener?: string) => wordsBeforeUndo(context, task, opener) : undefined,
  };
  if (proposesPolicy(command)) {
    if (report.outcome.kind !== 'pushed' && report.outcome.kind !== 'already-applied') return undefined;
    const presented = await presentBranch(access, work);
    await context.store.ownPulls.noteAskers({ ...thread, number: presented.number }, peopleBehind(task));
    return asFollowUp(presented);
  }
  const needsPull = target.aside || (target.kind !== 'pr' && COMMAND_SPECS[command].result === 'commit');
  const opens =
    needsPull && (report.outcome.kind === 'pushed' || (await lacksPullRequest(context, task, report)));
  if (opens) return asFollowUp(await presentBranch(access, work));
  return keepTrue(access, work).then(
    (presented) => presented && asFollowUp(presented),
    (error) => ({ kind: 'not-updated', notes: [notUpdatedNote(error, access)] }),
  );
}

function asFollowUp({ htmlUrl: url, ...rest }: Presented): FollowUp {
  return { kind: 'pull-request', url, ...rest };
}

/** An unchanged branch may still lack the pull request that an earlier run could not open. */
async function lacksPullRequest(
  { store }: Context,
  { payload }: TaskIntent,
  { outcome }: RunReport,
): Promise<boolean> {
  if (outcome.kind !== 'unchanged' || payload.isNewBranch) return false;
  const kinds = (await store.intents.ofThread(payload.thread)).map(({ run }) => run?.sequel?.kind);
  return kinds.lastIndexOf('refused') > kinds.lastIndexOf('pull-request');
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
  if (markerIn(body) && edited !== body) await client.editPullRequest(thread.number, { body: edited });
}
