import type { Mirror } from '../../infra/git/mirror.ts';
import { type Author, treeOf, writeCommit } from '../../infra/git/objects.ts';
import { RemoteError } from '../../infra/git/remote.ts';
import { editTree, type TreeEdit } from '../../infra/git/trees.ts';
import { UserError } from '../../util/user-error.ts';
import { fetchControl, ROUNDS, refusal } from './archiver.ts';
import { firstCommit } from './commits.ts';

/** A repository's control branch, as someone who may push to it sees it. */
export interface ControlBranch {
  mirror: Mirror;
  branch: string;
  author: Author;
}

/** Commits on top of whatever others push. Gives a commit that has the edits, so it is safe to repeat. */
export async function amendControl(
  { mirror, branch, author }: ControlBranch,
  subjectLine: string,
  editsAt: (tip: string) => Promise<TreeEdit[]>,
): Promise<string> {
  let from = await fetchControl(mirror, branch);
  for (let round = 0; round < ROUNDS; round++) {
    const date = new Date();
    const parent = from ?? (await firstCommit(mirror, { author, date }));
    const before = await treeOf(mirror, parent);
    const tree = await editTree(mirror, before, await editsAt(parent));
    if (tree === before) return parent;
    const to = await writeCommit(mirror, {
      tree,
      parent,
      message: `${subjectLine}\n\n[skip ci]`,
      author,
      date,
    });
    const result = await mirror.push({ branch, from, to });
    if (result.accepted) return to;
    const latest = await fetchControl(mirror, branch);
    if (latest === from) throw new UserError(refusal(branch, result.reason, from));
    from = latest;
  }
  throw new RemoteError(`Others kept pushing to ${branch}`);
}
