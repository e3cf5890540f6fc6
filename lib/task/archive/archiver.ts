import pLimit, { type LimitFunction } from 'p-limit';
import type { Mirror } from '../../infra/git/mirror.ts';
import { resolve } from '../../infra/git/objects.ts';
import { RemoteError } from '../../infra/git/remote.ts';
import { UserError } from '../../util/user-error.ts';
import { commitOfRun, commitRun, firstCommit, type RunArchive } from './commits.ts';

/** How often to start over on top of someone else's push, before leaving it for later. */
const ROUNDS = 10;

class Refused extends UserError {}

interface Batch {
  runs: RunArchive[];
  commits: Promise<Map<RunArchive, string>>;
}

/** Adds runs to one repository's control branch. Runs that finish during a push share the next one. */
export class Archiver {
  readonly #mirror: Mirror;
  readonly #oneAtATime: LimitFunction = pLimit(1);
  readonly #gathering = new Map<string, Batch>();

  constructor(mirror: Mirror) {
    this.#mirror = mirror;
  }

  /** Gives the commit that holds the run. Adding a run twice adds it once. */
  async add(branch: string, run: RunArchive): Promise<string> {
    try {
      return await this.#join(branch, run);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      // The cause may be another run of the batch, or push protection finding an old secret in a copy.
      const bare = { ...run, copies: {} };
      return commitFor(bare, await this.#oneAtATime(() => this.#push(branch, [bare])));
    }
  }

  async #join(branch: string, run: RunArchive): Promise<string> {
    const batch = this.#gathering.get(branch) ?? this.#startBatch(branch);
    batch.runs.push(run);
    return commitFor(run, await batch.commits);
  }

  #startBatch(branch: string): Batch {
    const runs: RunArchive[] = [];
    const commits = this.#oneAtATime(() => {
      this.#gathering.delete(branch);
      return this.#push(branch, runs);
    });
    const batch = { runs, commits };
    this.#gathering.set(branch, batch);
    return batch;
  }

  #push(branch: string, runs: RunArchive[]): Promise<Map<RunArchive, string>> {
    const mirror = this.#mirror;
    return advanceControl(mirror, branch, async (tip) => {
      const commits = new Map<RunArchive, string>();
      let next = tip;
      for (const run of runs) {
        const earlier = tip && (await commitOfRun(mirror, tip, run));
        const commit = earlier ?? (await commitRun(mirror, next ?? (await firstCommit(mirror, run)), run));
        if (!earlier) next = commit;
        commits.set(run, commit);
      }
      return { next, result: commits };
    });
  }
}

/** Pushes the commit that `build` makes on the branch's tip, if any, and builds again if someone else pushed first. */
export async function advanceControl<T>(
  mirror: Mirror,
  branch: string,
  build: (tip: string | undefined) => Promise<{ next?: string; result: T }>,
): Promise<T> {
  let tip = await fetchControl(mirror, branch);
  for (let round = 0; round < ROUNDS; round++) {
    const { next, result } = await build(tip);
    if (!next || next === tip) return result;
    const push = await mirror.push({ branch, from: tip, to: next });
    if (push.accepted) return result;
    const latest = await fetchControl(mirror, branch);
    if (latest === tip) throw new Refused(refusal(branch, push.reason, tip));
    tip = latest;
  }
  throw new RemoteError(`Others kept pushing to ${branch}`);
}

/** The tip that a push may build on, if the branch exists. */
export async function fetchControl(mirror: Mirror, branch: string): Promise<string | undefined> {
  const tip = await mirror.fetch(`refs/heads/${branch}`);
  if (!tip || (await resolve(mirror, `${tip}:.lathe`))) return tip;
  throw new UserError(`The branch "${branch}" has no .lathe folder, so it is not Lathe's. Rename it.`);
}

function commitFor(run: RunArchive, commits: Map<RunArchive, string>): string {
  const commit = commits.get(run);
  if (!commit) throw new Error(`${run.runId} was left out of its batch`);
  return commit;
}

function refusal(branch: string, reason: string, tip: string | undefined): string {
  const clash = tip ? '' : ` Git also forbids it beside any branch named "${branch}/…".`;
  return `The push to "${branch}" was refused. Let the App bypass the rules for that branch.${clash}\n${reason}`;
}
