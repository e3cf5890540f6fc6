import { changedPaths, type TreePair } from '../../infra/git/diff.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { gitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, listTree, type TreeEdit } from '../../infra/git/trees.ts';
import type { DependencyManager, Project } from '../../task/dependencies/dependency-manager.ts';
import { belongsToTests } from '../../task/harness/test-files/test-cases.ts';
import { testEditsIn } from '../../task/harness/test-files/test-edits.ts';
import { commitOfWork } from '../../task/pipeline/project.ts';
import type { Manifest } from './fixture.ts';

/** `hidden` is a tree, whose files replace those of the work. */
type HiddenTests = Pick<Manifest, 'removes' | 'checks' | 'prints'> & { hidden?: string };

/** `failure` says why a change to the project's head does not pass. `output` is absent if setup failed. */
export async function runHiddenTests(
  { hidden, removes, checks, prints }: HiddenTests,
  work: TreePair,
  { project, dependencyManager }: { project: Project; dependencyManager: DependencyManager },
): Promise<{ failure?: string; output?: string }> {
  const { mirror, headSha } = project;
  const tree = await editTree(mirror, work.after, [
    ...(await testsAsTheyWere(mirror, work)),
    ...removes.map((path) => ({ path: gitPath(path), remove: true as const })),
    ...(hidden ? await listTree(mirror, hidden) : []),
  ]);
  const commit = await commitOfWork(mirror, tree, headSha);
  const { setup, results } = await dependencyManager.run(project, commit, checks);
  project.signal.throwIfAborted();
  const failed = setup.status === 'failed' ? setup.failed : results.find(({ failure }) => failure);
  const output = setup.status === 'failed' ? undefined : results.map((result) => result.output).join('\n');
  if (failed) return { output, failure: `\`${failed.command}\` ${failed.failure}` };
  // Code that exits as it is loaded fails no test.
  return {
    output,
    failure: prints.every((text) => output?.includes(text)) ? undefined : 'a hidden test did not run',
  };
}

/** Undoes the agent's edits to tests and their configuration, so that it cannot weaken what judges it. */
async function testsAsTheyWere(dir: GitDir, work: TreePair): Promise<TreeEdit[]> {
  const configs = (await testEditsIn(dir, work))
    .filter(({ edit }) => edit === 'config')
    .map(({ path }) => path);
  return (await changedPaths(dir, work))
    .filter(({ path }) => belongsToTests(pathText(path)) || configs.includes(pathText(path)))
    .map(({ path, before }) => (before ? { path, ...before } : { path, remove: true }));
}
