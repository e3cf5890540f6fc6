import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../config/user-error.ts';
import { mergeControl } from '../control-branch/merge.ts';
import { RUNS } from '../control-branch/retention.ts';
import { claim } from '../fleet/claim.ts';
import { GitError } from '../git/git.ts';
import type { BranchUpdate, PushResult, Transport } from '../git/remote.ts';
import { userGit } from '../git/user-git.ts';
import { type Clone, CONTROL_FOLDER, ORIGIN } from './clone.ts';
import type { Origin } from './origin.ts';
import { FETCH, moveBranch, transportToClone } from './transport.ts';

/** In the clone's git config. `lathe init` sets it last, so it also says that init has been run. */
export const CONTROL_SETTING = 'lathe.controlBranch';

/** How often to start over on top of someone else's push. */
const ROUNDS = 10;
const LOCK_POLL_MS = 100;

/** The clone's control branch. Runs are archived on it first, and shared with origin's afterwards. */
export class Control {
  readonly branch: string;
  readonly #clone: Clone;

  constructor(clone: Clone, branch: string) {
    this.#clone = clone;
    this.branch = branch;
  }

  static async open(clone: Clone): Promise<Control> {
    const branch = await clone.setting(CONTROL_SETTING);
    if (!branch) throw new UserError('Lathe is not set up in this repository. Run `lathe init` first.');
    return new Control(clone, branch);
  }

  get transport(): Transport {
    return transportToClone(this.#clone, (update) => this.#exclusively(() => this.#advance(update)));
  }

  async tip(): Promise<string> {
    const tip = await this.#clone.branchHead(this.branch);
    if (!tip) throw new UserError(`The branch ${this.branch} is gone. Run \`lathe init\` to make it again.`);
    return tip;
  }

  /** Where origin's was when it was last fetched. */
  sharedTip(): Promise<string | undefined> {
    return this.#clone.commitAt(this.#tracking);
  }

  async fetch(origin: Origin): Promise<string | undefined> {
    try {
      await origin.git(this.#clone, [...FETCH, ORIGIN, `+refs/heads/${this.branch}:${this.#tracking}`]);
    } catch (error) {
      if (error instanceof GitError && error.message.includes("couldn't find remote ref")) return undefined;
      throw error;
    }
    return this.sharedTip();
  }

  /** Brings in what origin has. */
  pull(origin: Origin): Promise<unknown> {
    return this.#exclusively(() => this.#pull(origin));
  }

  /** Gives origin what it lacks, on top of whatever others have pushed. */
  push(origin: Origin, { withTranscripts }: { withTranscripts: boolean }): Promise<void> {
    return this.#exclusively(async () => {
      let refusal: unknown;
      let tried: string | undefined;
      for (let round = 0; round < ROUNDS; round++) {
        const shared = await this.#pull(origin);
        const tip = await this.tip();
        if (tip === shared) return;
        if (tip === tried) break;
        if (!withTranscripts) await this.#requireNoTranscripts(tip, shared);
        tried = tip;
        refusal = await this.#send(origin).catch((error: unknown) => error);
        if (!refusal) return;
      }
      throw refusal;
    });
  }

  async requireOwn(commit: string, name: string): Promise<void> {
    if (await userGit(this.#clone, ['ls-tree', '--full-tree', commit, '.lathe'])) return;
    throw new UserError(
      `The branch ${name} has no .lathe folder, so it is not Lathe's. ` +
        'Rename it, or set archive.branch in .github/lathe.yml to another name.',
    );
  }

  get #tracking(): string {
    return `refs/remotes/${ORIGIN}/${this.branch}`;
  }

  async #pull(origin: Origin): Promise<string | undefined> {
    const theirs = await this.fetch(origin);
    const ours = await this.tip();
    if (!theirs || theirs === ours) return theirs;
    await this.requireOwn(theirs, `${ORIGIN}/${this.branch}`);
    const merged = await mergeControl(this.#clone.gitDir, {
      ours,
      theirs,
      author: await this.#clone.author(),
    });
    if ('conflicts' in merged) {
      throw new UserError(
        `Your ${this.branch} and ${ORIGIN}'s have both changed ${merged.conflicts.join(', ')}. ` +
          `In ${CONTROL_FOLDER}/, run \`git merge --allow-unrelated-histories ${ORIGIN}/${this.branch}\`.`,
      );
    }
    await this.#advance({ branch: this.branch, from: ours, to: merged.commit });
    return theirs;
  }

  /** From its own folder, so that a hook which tests the project's code is not set off by an archive. */
  async #send(origin: Origin): Promise<void> {
    const ref = `refs/heads/${this.branch}`;
    const flags = ['--quiet', '--no-follow-tags', '--recurse-submodules=no'];
    const place = this.#clone.at((await this.#folder()) ?? this.#clone.cwd);
    // With the sparse walk, every archive would send its source snapshots again.
    await origin.git(place, ['push', ...flags, ORIGIN, `${ref}:${ref}`], ['pack.useSparse=false']);
  }

  /** They may be from before there was a remote, when nobody else could read them. */
  async #requireNoTranscripts(tip: string, shared: string | undefined): Promise<void> {
    const range = [tip, ...(shared ? [`^${shared}`] : [])];
    const search = ['--max-count=1', '--full-history', '--no-merges', ...range];
    if (!(await userGit(this.#clone, ['rev-list', ...search, '--', `:(top,glob)${RUNS}/*/*/sessions/**`])))
      return;
    throw new UserError(
      `Earlier runs on it have transcripts, and ${ORIGIN} may be public. ` +
        `To share them all the same, run \`git push ${ORIGIN} ${this.branch}\` once.`,
    );
  }

  /** The files in `lathe/` follow the branch. Git refuses if that would cost an edit of the user's. */
  async #advance(update: BranchUpdate): Promise<PushResult> {
    const folder = await this.#folder();
    if (!folder || (await this.tip()) !== update.from) return moveBranch(this.#clone, update);
    const flags = ['--quiet', '--ff-only', '--no-autostash', '--no-verify-signatures'];
    await userGit(this.#clone.at(folder), ['merge', ...flags, update.to], {
      config: ['core.hooksPath=/dev/null', 'maintenance.auto=false'],
    });
    return { accepted: true };
  }

  async #folder(): Promise<string | undefined> {
    const { controlFolder } = this.#clone;
    const worktrees = await this.#clone.worktrees();
    return worktrees.find(({ path, branch }) => path === controlFolder && branch === this.branch)?.path;
  }

  /** Tasks that end together take turns. Git's own locks still hold if this one is lost. */
  async #exclusively<T>(work: () => Promise<T>): Promise<T> {
    for (; ; await sleep(LOCK_POLL_MS)) {
      const release = await claim(this.#clone.statePath('locks', 'control'), () => {});
      if (release) return work().finally(() => release().catch(() => {}));
    }
  }
}
