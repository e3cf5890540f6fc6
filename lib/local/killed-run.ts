import { existsSync } from 'node:fs';
import { UserError } from '../config/user-error.ts';
import { recall } from '../task/progress.ts';
import { disarm } from '../workspace/open-to-people.ts';
import type { LocalProject } from './project.ts';
import { type SavedRun, SavedRuns } from './saved-runs.ts';

/** A run that was cut short can go on from its saved work. Without any, its workspace has the only copy. */
export async function requireSavedWork({ clone }: LocalProject, run: SavedRun): Promise<SavedRun> {
  const { task } = run;
  if (task.leg > 1 || (await recall(await new SavedRuns(clone).journal(task), 'work'))) return run;
  const folder = clone.workspaceOf(task.source.subject);
  const isThere = existsSync(folder);
  if (isThere) await disarm(folder);
  throw new UserError(
    `${task.runId} was killed before its work was saved. ` +
      `${isThere ? `Any edits are in ${folder}. Copy what you want, and run` : 'Run'} \`lathe discard ${task.runId}\`.`,
  );
}

/** Before a new run empties the subject's workspace. The subject must be claimed. */
export async function requireNoUnsavedWork(project: LocalProject, subject: string): Promise<void> {
  if (!existsSync(project.clone.workspaceOf(subject))) return;
  for (const run of await new SavedRuns(project.clone).all())
    if (run.task.source.subject === subject) await requireSavedWork(project, run);
}
