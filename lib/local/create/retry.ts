import { MODES } from '../../task/pipeline/modes.ts';
import { inheritanceOf } from '../../task/pipeline/produce/retry.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { AnyRunnerName } from '../../util/settings/runner-names.ts';
import { UserError } from '../../util/user-error.ts';
import type { LocalResources } from '../ports/resources.ts';
import type { LocalProject } from '../project.ts';
import { type SavedRun, SavedRuns } from '../runs/saved-runs.ts';
import { StoppedRuns } from '../runs/stopped-runs.ts';
import { beginRun } from './begin.ts';
import type { LocalRequest } from './request.ts';

type Overrides = Pick<LocalRequest, 'model' | 'budgetUsd' | 'isFresh'> & { runner: AnyRunnerName };

/** Makes a stopped run's request anew, for the present commit. Unless `isFresh`, it takes over the work and the messages. */
export async function beginRetry(
  project: LocalProject,
  resources: LocalResources,
  { task: before, request }: SavedRun,
  { runner, model, budgetUsd, isFresh }: Overrides,
): Promise<SavedRun> {
  const { clone, reporter } = project;
  if (!request) throw new UserError(`${before.runId} cannot be retried. Give its command again.`);
  const again = {
    ...request,
    // A model is its runner's.
    model: model ?? (runner === before.runner ? request.model : undefined),
    budgetUsd: budgetUsd ?? request.budgetUsd,
    isFresh: isFresh ?? request.isFresh,
  };
  const begun = await beginRun(project, resources, again, runner);
  const run = { ...begun, retries: { runId: before.runId, leg: before.leg } };
  if (isFresh) return run;
  const { type, base } = before.source;
  if (type === 'task' && base.branch !== run.task.source.base.branch)
    throw new UserError(`${before.runId} worked on ${base.branch}. Switch to that branch, or add --fresh.`);

  const stopped = new StoppedRuns(clone);
  const messages = await stopped.inbox(before).read();
  const work = await recall(await stopped.journal(before), 'work');
  const inheritance = work && inheritanceOf(work, messages);
  const inbox = new SavedRuns(clone).inbox(run.task);
  await inbox.open();
  for (const message of messages)
    await inbox.add(inheritance ? message : { ...message, deliveredAt: undefined });
  if (!inheritance) return run;
  reporter.note(
    `Going on from the edits of ${before.runId} to ${inheritance.files} file(s). --fresh starts over.`,
  );
  const { source, mode } = run.task;
  // The conflicts that the agent has resolved are those with that commit.
  const sha = MODES[mode].mergesBase ? base.sha : source.base.sha;
  return {
    ...run,
    task: {
      ...run.task,
      source: { ...source, base: { ...source.base, sha } },
      continuation: { kind: inheritance.isFinished ? 'publish' : 'work-on' },
    },
  };
}
