import { normalise } from '../../domain/commands/markdown-ranges.ts';
import type { Task } from '../../task/pipeline/task.ts';
import type { Clone } from '../clone/clone.ts';
import { claimLocally } from '../clone/locks.ts';
import { requireBrief, userName } from '../create/begin.ts';
import { lockOf, subjectIsBusy } from '../ports/resources.ts';
import type { LocalProject } from '../project.ts';
import { type SavedRun, SavedRuns } from './saved-runs.ts';

/** The segment that publishes a held patch. The approval covers that patch and no other. */
export async function approved({ clone }: LocalProject, run: SavedRun): Promise<SavedRun> {
  const outcome = run.report?.outcome;
  const approval =
    outcome?.kind === 'held' ? { digest: outcome.digest, by: await userName(clone) } : undefined;
  return nextSegment(run, { kind: 'publish', approval });
}

/** The segment in which the agent goes on with an answer. */
export async function answered({ redactor }: LocalProject, run: SavedRun, text: string): Promise<SavedRun> {
  requireBrief(text);
  return nextSegment(run, { kind: 'work-on', answer: await redactor.redact(normalise(text).trim()) });
}

export async function discardRun(clone: Clone, name: string): Promise<SavedRun> {
  const runs = new SavedRuns(clone);
  const run = await runs.named(name);
  const { subject } = run.task.source;
  const release = await claimLocally(lockOf(clone, subject), () => {});
  if (!release) throw subjectIsBusy(subject);
  await runs.forget(run.task).finally(release);
  return run;
}

function nextSegment(run: SavedRun, continuation: Task['continuation']): SavedRun {
  return { ...run, task: { ...run.task, leg: run.task.leg + 1, continuation }, report: undefined };
}
