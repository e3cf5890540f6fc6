import { transferFilter } from '../../../domain/policy/transfer-filter.ts';
import { putOn } from '../../../infra/git/change.ts';
import { gitOrNo } from '../../../infra/git/git.ts';
import { listFiles } from '../../../infra/git/listing.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { editTree, folder } from '../../../infra/git/trees.ts';
import type { Allowance } from '../../archive/allowance.ts';
import type { RunArchive } from '../../archive/commits.ts';
import { filterTree } from '../../workspace/filtered-tree.ts';
import { MODES } from '../modes.ts';
import type { Work } from '../progress.ts';
import type { Source, Task } from '../task.ts';

/** These excuse findings by path or commit, so a secret scanner would report each again in a copy. */
const SCANNER_EXCUSES = [
  ...['.gitleaksignore', '.gitleaks.toml', 'gitleaks.toml', '.github/secret_scanning.yml'],
  ...['.secrets.baseline', '.gitguardian.yaml', '.gitguardian.yml', '.trufflehogignore'],
  ...['.secretlintignore', '.talismanrc', '.gitallowed'],
];

/** The trees whose files the repository keeps whatever becomes of this run's branch. */
async function lastingTrees({ head, base }: Source, mirror: Mirror): Promise<string[]> {
  const fork = await gitOrNo(mirror, ['merge-base', head.sha, base.sha]);
  return Promise.all([base.sha, fork ?? base.sha].map((commit) => treeOf(mirror, commit)));
}

/** The copies of the repository's own files that the policy wants, and that there is room for. */
export async function copiesOf(
  task: Task,
  work: Work,
  { mirror, allowance }: { mirror: Mirror; allowance: Allowance },
): Promise<RunArchive['copies']> {
  const { base } = task.source;
  if (!work.change && !hasSnapshots(task, work)) return {};
  // The archive can do without copies, and must not wait for a base that is gone.
  const hasBase = await mirror.obtain(base.sha, `refs/heads/${base.branch}`).then(
    () => true,
    () => false,
  );
  if (!hasBase || !(await wantsCopies(task, mirror))) return {};
  const present = await lastingTrees(task.source, mirror);
  const ifRoom = async (tree: string | undefined): Promise<string | undefined> =>
    tree && (await allowance.takeTree(tree, present)) ? tree : undefined;
  return {
    exportedFiles: await ifRoom(work.change?.after),
    source: await ifRoom(await snapshots(task, work, mirror)),
  };
}

async function wantsCopies({ policy, source }: Task, mirror: Mirror): Promise<boolean> {
  const { snapshots } = policy.archive;
  if (snapshots !== 'auto') return snapshots;
  const { head, base } = source;
  for (const commit of new Set([head.sha, base.sha]))
    if ((await listFiles(mirror, commit, SCANNER_EXCUSES)).length > 0) return false;
  return true;
}

/** Not for a fork, whose code does not belong in the repository, or for a run that only reads. */
function hasSnapshots({ source, mode }: Task, { latheignore }: Work): boolean {
  return !source.isFork && !MODES[mode].endsAs && MODES[mode].tree === 'code' && latheignore !== undefined;
}

async function snapshots(task: Task, work: Work, mirror: Mirror): Promise<string | undefined> {
  if (!hasSnapshots(task, work)) return undefined;
  const { source } = task;
  const filter = transferFilter(work.latheignore ?? '');
  const { tree: imported } = await filterTree(mirror, source.head.sha, filter);
  const applied = work.change && (await putOn(mirror, source.head.sha, work.change));
  if (applied && 'conflicts' in applied) return undefined;
  const final = applied ? (await filterTree(mirror, applied.step.after, filter)).tree : imported;
  return editTree(mirror, undefined, [folder('imported', imported), folder('final', final)]);
}
