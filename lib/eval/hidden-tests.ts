import { changedPaths, type TreePair } from '../git/diff.ts';
import type { GitDir } from '../git/git.ts';
import { gitPath, pathText } from '../git/paths.ts';
import { editTree, listTree, type TreeEdit } from '../git/trees.ts';
import { belongsToTests } from '../harness/test-cases.ts';
import { testEditsIn } from '../harness/test-edits.ts';
import { commitOfWork } from '../task/project.ts';
import type { Project, Workshop } from '../workshop/workshop.ts';

export interface HiddenTests {
  /** Laid over the work. */
  tree?: string;
  /** Paths that are taken out of it. */
  removes: string[];
  checks: string[];
}

/** Why a change to the project's head does not pass, if it does not. */
export async function failureUnder(
  hidden: HiddenTests,
  work: TreePair,
  { project, workshop }: { project: Project; workshop: Workshop },
): Promise<string | undefined> {
  const { mirror, headSha } = project;
  const tree = await editTree(mirror, work.after, [
    ...(await testsAsTheyWere(mirror, work)),
    ...hidden.removes.map((path) => ({ path: gitPath(path), remove: true as const })),
    ...(hidden.tree ? await listTree(mirror, hidden.tree) : []),
  ]);
  const { setup, results } = await workshop.run(
    project,
    await commitOfWork(mirror, tree, headSha),
    hidden.checks,
  );
  project.signal.throwIfAborted();
  const failed = setup.status === 'failed' ? setup.failed : results.find(({ failure }) => failure);
  return failed && `\`${failed.command}\` ${failed.failure}`;
}

/** The work is judged by tests that it has had no hand in, run the way that they were. */
async function testsAsTheyWere(dir: GitDir, work: TreePair): Promise<TreeEdit[]> {
  const configs = (await testEditsIn(dir, work))
    .filter(({ edit }) => edit === 'config')
    .map(({ path }) => path);
  return (await changedPaths(dir, work))
    .filter(({ path }) => belongsToTests(pathText(path)) || configs.includes(pathText(path)))
    .map(({ path, before }) => (before ? { path, ...before } : { path, remove: true }));
}
