import { readConfig } from '../../../infra/content/gitmodules.ts';
import type { ContentSource } from '../../../infra/content/source.ts';
import { objectsOf } from '../../../infra/content/stored.ts';
import type { Step } from '../../../infra/git/change.ts';
import type { GitDir } from '../../../infra/git/git.ts';
import type { PushResult } from '../../../infra/git/remote.ts';
import { listTree } from '../../../infra/git/trees.ts';
import type { Task, TaskPorts } from '../task.ts';

const ELSEWHERE = '.lfsconfig names another server for Git LFS, and Lathe uploads to no other.';

/** Before the push, since a pointer without its object breaks every checkout. */
export async function uploadLfsObjects(
  step: Step,
  { isTrial }: Task,
  { mirror, content }: TaskPorts,
): Promise<PushResult> {
  if (!step.lfsFiles?.length || !content || isTrial) return { accepted: true };
  if (await isKeptElsewhere(mirror, step.after, content.source))
    return { accepted: false, reason: ELSEWHERE };
  return content.source.lfs.store(await objectsOf(mirror, step.lfsFiles));
}

/** People's clones would then never find what Lathe uploads. */
async function isKeptElsewhere(
  mirror: GitDir,
  tree: string,
  { lfs, canonical }: ContentSource,
): Promise<boolean> {
  const { url } = lfs;
  const settings = url ? await readConfig(mirror, await listTree(mirror, tree), '.lfsconfig') : [];
  return settings.some(
    ([key, value]) =>
      /^(lfs\.(push)?url|remote\.origin\.lfs(push)?url)$/.test(key) &&
      canonical(value) !== canonical(url ?? ''),
  );
}
