import { existsSync } from 'node:fs';
import { UserError } from '../config/user-error.ts';
import { recall } from '../task/progress.ts';
import { disarm } from '../workspace/open-to-people.ts';
import type { Clone } from './clone.ts';
import type { LocalProject } from './project.ts';
import { type SavedRun, SavedRuns } from './saved-runs.ts';

/** Whether it was cut short before its agent's work was saved. */
export async function needsAgent(clone: Clone, { task }: SavedRun): Promise<boolean> {
  if (task.continuation?.kind === 'publish') return false;
  return !(await recall(await new SavedRuns(clone).journal(task), 'work'));
}

/** A run that was cut short can go on from its saved work. Without any, its workspace has the only copy. */
export async function requireSavedWork({ clone }: LocalProject, run: SavedRun): Promise<SavedRun> {
  const { task } = run;
  if (!(await needsAgent(clone, run))) return run;
  const folder = clone.workspaceOf(task.source.subject);
  const isThere = existsSync(folder);
  if (isThere) await disarm(folder);
  if (task.leg > 1) {
    // Its earlier work and the answer are saved, so only the folder's edits are at stake.
    if (!isThere) return run;
    throw new UserError(
      `${task.runId} was killed while it worked on your answer. Any edits are in ${folder}. ` +
        `Copy what you want, and delete that folder. Then \`lathe publish ${task.runId}\` starts the agent again.`,
    );
  }
  throw new UserError(
    `${task.runId} was killed before its work was saved. ` +
      `${isThere ? `Any edits are in ${folder}. Copy what you want, and run` : 'Run'} \`lathe discard ${task.runId}\`.`,
  );
}

/** Before any run empties the subject's workspace. The subject must be claimed. */
export async function requireNoUnsavedWork(project: LocalProject, subject: string): Promise<void> {
  if (!existsSync(project.clone.workspaceOf(subject))) return;
  for (const run of await new SavedRuns(project.clone).all())
    if (run.task.source.subject === subject) await requireSavedWork(project, run);
}
