import { type GitDir, git } from '../../infra/git/git.ts';
import { sizesOf } from '../../infra/git/objects.ts';

/** What one run may add to the control branch. Every clone of the repository has it for good. */
const RUN_BYTES = 5_000_000;
/** For what is added whatever the size: the summary, the index, the commit and the folders. */
const RESERVE_BYTES = 400_000;

/** A larger patch or transcript is archived in one form only. */
export const REPEATED_BYTES = 100_000;

/** The room that a run has left on the control branch. Sizes are before compression, and an object counts once. */
export class Allowance {
  readonly #dir: GitDir;
  readonly #counted = new Set<string>();
  readonly #limit: number;
  #spent: number;

  /** A segment that is not the last leaves half for the next. */
  constructor(dir: GitDir, run: { spent: number; isLastSegment: boolean }) {
    const room = Math.max(RUN_BYTES - RESERVE_BYTES - run.spent, 0);
    this.#dir = dir;
    this.#spent = run.spent;
    this.#limit = run.spent + (run.isLastSegment ? room : Math.floor(room / 2));
  }

  /** Over all of the run's segments. */
  get spent(): number {
    return this.#spent;
  }

  get room(): number {
    return this.#limit - this.#spent;
  }

  /** Counts the objects, if there is room for all of them. */
  take(objects: { id: string; size: number }[]): boolean {
    const added = objects.filter(({ id }) => !this.#counted.has(id));
    const bytes = added.reduce((sum, { size }) => sum + size, 0);
    if (bytes > this.room) return false;
    this.#spent += bytes;
    for (const { id } of added) this.#counted.add(id);
    return true;
  }

  /** What the trees in `present` hold is free, since the repository has it anyway. */
  async takeTree(tree: string, present: string[]): Promise<boolean> {
    const input = [tree, ...present.map((id) => `^${id}`), ''].join('\n');
    const listed = await git(this.#dir, ['rev-list', '--objects', '--no-object-names', '--stdin'], { input });
    const sizes = await sizesOf(this.#dir, listed.split('\n').filter(Boolean));
    return this.take(Array.from(sizes, ([id, size]) => ({ id, size })));
  }
}
