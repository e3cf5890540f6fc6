import { isDeepStrictEqual } from 'node:util';
import { POLICY_PATH } from '../../../domain/policy/policy-problem.ts';
import { changedPaths, type PathChange } from '../../../infra/git/diff.ts';
import { type GitDir, git } from '../../../infra/git/git.ts';
import { mergeCommits } from '../../../infra/git/merge.ts';
import { commitAfter, readFiles, treeOf } from '../../../infra/git/objects.ts';
import { editTree, type TreeEdit } from '../../../infra/git/trees.ts';
import { readServicePlan } from '../../services/plan.ts';
import type { Codebase } from '../codebase.ts';
import { readCommitSetup } from '../commit-setup.ts';

/** Lathe writes it into each of its commits, whatever the agent says. Unlike an id, it survives a rebase or a squash. */
const TRAILER = 'Lathe-Run: run_';

/**
 * The commits whose setup gets the credentials. A setup can run any file of its tree, which could hand a credential
 * to whoever wrote it, so none of them has a file of an agent's or a fork's.
 */
export async function entrustedCommits(codebase: Codebase): Promise<string[]> {
  const { mirror, trunkSha, headSha, refs, isFork } = codebase;
  const trunk = trunkSha ? [trunkSha] : [];
  if (isFork || headSha === trunkSha) return trunk;
  const merged = trunkSha ?? refs?.trunk?.sha;
  const edits = merged ? await undoingAgentsWork(mirror, merged, headSha) : [];
  if (edits.length === 0) return [...trunk, headSha];
  const tree = await editTree(mirror, await treeOf(mirror, headSha), edits);
  const copy = await commitAfter(mirror, { tree, parent: headSha, message: "Without the agents' work" });
  if (trunkSha) return [trunkSha, copy];
  // Without a default branch, the copy would be set up under the head's settings.
  const isSame = isDeepStrictEqual(await settingsAt(codebase, headSha), await settingsAt(codebase, copy));
  return isSame ? [copy] : [];
}

/** The policy's text, since its file may be a link, and the variables that come from a workflow or a compose file. */
async function settingsAt(codebase: Codebase, commit: string): Promise<unknown> {
  const { mirror, policy } = codebase;
  const { env } = await readServicePlan(mirror, policy, await readCommitSetup(codebase, commit));
  return [await readFiles(mirror, [`${commit}:${POLICY_PATH}`]), env];
}

/**
 * Puts each file that one of Lathe's unmerged commits changed back as it was before the first of those.
 * People's other changes stay, also later ones.
 */
async function undoingAgentsWork(mirror: GitDir, trunk: string, head: string): Promise<TreeEdit[]> {
  const search = ['rev-list', '--topo-order', '--parents', '--fixed-strings', `--grep=${TRAILER}`];
  const newestFirst = (await git(mirror, [...search, `${trunk}..${head}`])).split('\n').filter(Boolean);
  const edits: TreeEdit[] = [];
  for (const line of newestFirst) edits.push(...undoing(await ownChanges(mirror, line.split(' '))));
  return edits;
}

/** Of a merge, those where it differs from git's own. */
async function ownChanges(mirror: GitDir, [after = '', parent, merged]: string[]): Promise<PathChange[]> {
  const before = parent ?? (await editTree(mirror, undefined, []));
  const changes = await changedPaths(mirror, { before, after });
  if (!merged) return changes;
  const { tree } = await mergeCommits(mirror, before, merged);
  const edited = new Set((await changedPaths(mirror, { before: tree, after })).map(({ path }) => path));
  return changes.filter(({ path }) => edited.has(path));
}

/** Removals come first, since a file may have taken a folder's place. */
function undoing(changes: PathChange[]): TreeEdit[] {
  return [
    ...changes.map(({ path }) => ({ path, remove: true as const })),
    ...changes.flatMap(({ path, before }) => (before ? { path, ...before } : [])),
  ];
}
