import { mkdir, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Task } from '../../task/pipeline/task.ts';
import { ignoreMissing } from '../../util/files.ts';
import { UserError } from '../../util/user-error.ts';
import type { Clone } from '../clone/clone.ts';
import { type SavedRun, SavedRuns } from './saved-runs.ts';

const KEPT_DAYS = 7;
const DAY_MS = 24 * 3_600_000;

/** The runs that were canceled, reached a limit or failed. They are archived and wait for nobody, but can be retried. */
export class StoppedRuns extends SavedRuns {
  constructor(clone: Clone) {
    super(clone, 'stopped');
  }

  /** Moves a run here from those that are not finished. */
  async takeFrom(runs: SavedRuns, run: SavedRun): Promise<void> {
    const { runId } = run.task;
    await runs.save(run);
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await rename(join(runs.folder, runId), join(this.folder, runId));
    for (const id of await readdir(this.folder)) {
      if ((await this.#stoppedAt(id)) < Date.now() - KEPT_DAYS * DAY_MS)
        await rm(join(this.folder, id), { recursive: true, force: true });
    }
  }

  /** The one that stopped last, of those with this id or subject. */
  async latest(name: string | undefined): Promise<SavedRun> {
    const isNamed = ({ runId, source }: Task): boolean => !name || [runId, source.subject].includes(name);
    const dated = (await this.all())
      .filter(({ task }) => isNamed(task))
      .map(async (run) => ({ run, at: await this.#stoppedAt(run.task.runId) }));
    const [last] = (await Promise.all(dated)).sort((a, b) => b.at - a.at);
    if (last) return last.run;
    throw new UserError(
      `There is no stopped run ${name ? `named ${name} ` : ''}to retry. Lathe keeps one for ${KEPT_DAYS} days after a cancel, a limit or a failure.`,
    );
  }

  async #stoppedAt(id: string): Promise<number> {
    return (await stat(join(this.folder, id)).catch(ignoreMissing))?.mtimeMs ?? 0;
  }
}
