import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { disarm } from '../../infra/sandbox/disarm.ts';
import { recall } from '../../task/pipeline/progress.ts';
import type { Task } from '../../task/pipeline/task.ts';
import { ignoreMissing } from '../../util/files.ts';
import { UserError } from '../../util/user-error.ts';
import type { Clone } from '../clone/clone.ts';
import { isHolderAlive } from '../clone/locks.ts';
import { writeWhole } from '../ports/journal.ts';
import { lockOf } from '../ports/resources.ts';
import type { LocalProject } from '../project.ts';
import { type SavedRun, SavedRuns } from './saved-runs.ts';

/** From now on, what is in the subject's workspace is this run's. */
export function takeWorkspace(clone: Clone, { runId, source }: Task): Promise<void> {
  return writeWhole(ownerFile(clone, source.subject), runId);
}

/** Whether a command is carrying the run out now. */
export async function isAtWork(clone: Clone, { task: { runId, source } }: SavedRun): Promise<boolean> {
  const owner = await readFile(ownerFile(clone, source.subject), 'utf8').catch(ignoreMissing);
  if (owner !== runId || !(await isHolderAlive(lockOf(clone, source.subject)))) return false;
  const saved = await new SavedRuns(clone).find(runId);
  return saved !== undefined && !saved.report;
}

/** Whether it was cut short before its agent's work was saved. */
export async function needsAgent(clone: Clone, { task }: SavedRun): Promise<boolean> {
  if (task.continuation?.kind === 'publish') return false;
  return !(await recall(await new SavedRuns(clone).journal(task), 'work'));
}

/** A run that was cut short can go on from its saved work. Without any, its workspace has the only copy. */
export async function requireSavedWork({ clone }: LocalProject, run: SavedRun): Promise<void> {
  const { runId, leg } = run.task;
  if (!(await needsAgent(clone, run))) return;
  const folder = await ownWorkspace(clone, run.task);
  if (folder) await disarm(folder);
  if (leg === 1) {
    throw new UserError(
      `${runId} was killed before its work was saved. ` +
        `${folder ? `Any edits are in ${folder}. Copy what you want, and run` : 'Run'} \`lathe discard ${runId}\`.`,
    );
  }
  // Its earlier work and the answer are saved, so only the folder's edits are at stake.
  if (!folder) return;
  throw new UserError(
    `${runId} was killed while it worked on your answer. Any edits are in ${folder}. ` +
      `Copy what you want, and delete that folder. Then \`lathe publish ${runId}\` starts the agent again.`,
  );
}

/** Before any run empties the subject's workspace. The subject must be claimed. */
export async function requireNoUnsavedWork(project: LocalProject, subject: string): Promise<void> {
  const { clone } = project;
  if (!existsSync(clone.workspaceOf(subject))) return;
  for (const run of await new SavedRuns(clone).all())
    if (run.task.source.subject === subject && (await ownWorkspace(clone, run.task)))
      await requireSavedWork(project, run);
}

/** A folder with no known owner may be any run's. */
async function ownWorkspace(clone: Clone, { runId, source: { subject } }: Task): Promise<string | undefined> {
  const folder = clone.workspaceOf(subject);
  const owner = (await readFile(ownerFile(clone, subject), 'utf8').catch(ignoreMissing)) ?? runId;
  return owner === runId && existsSync(folder) ? folder : undefined;
}

function ownerFile(clone: Clone, subject: string): string {
  return clone.statePath('workspaces', subject);
}
