import type { LostTest } from '../../../domain/outcome/verification.ts';
import { asGone, type Comparison, compareTests } from '../../../domain/test-results/compare.ts';
import { type Observed, observed } from '../../../domain/test-results/proof.ts';
import { type CheckRun, testsIn } from '../../../domain/test-results/results.ts';
import type { EditedFile } from '../../../domain/test-results/sources.ts';
import { changedPaths } from '../../../infra/git/diff.ts';
import { type GitDir, git } from '../../../infra/git/git.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { editTree } from '../../../infra/git/trees.ts';
import { subtract } from '../../../util/multiset.ts';
import { pathsNamedBy } from '../../harness/named-files.ts';
import { withSources } from '../../harness/test-files/lost-in-sources.ts';
import { testEditsIn } from '../../harness/test-files/test-edits.ts';
import { testPartsOf } from '../../harness/test-files/test-parts.ts';
import { isInside } from '../../projects/manifests.ts';
import type { TaskPorts } from '../task.ts';

/** How the checks went on a tree. */
export interface Checked {
  run: CheckRun;
  /** A failure may have kept tests from being reached, so only sure losses count. */
  isCutShort: boolean;
}

/** What became of the tests that ran on a commit. `files` are those whose tests were edited since. */
export async function compareWith(
  commit: string,
  { run, isCutShort, files }: Checked & { files: EditedFile[] },
  { baselines }: TaskPorts,
): Promise<Comparison> {
  const [baseline, tests] = [asBaseline(await baselines.of(commit), files), testsIn(run)];
  const first = compareTests(baseline.tests, tests, files);
  const comparison =
    first.namesMayVary && !isCutShort
      ? compareTests(baseline.tests, tests, files, testsIn(await baselines.again(commit)))
      : first;
  return withSources(comparison, { baseline, tests, isCutShort, files });
}

/** Tests that were not built or set up were not reached, as after a failure. */
function asBaseline(run: CheckRun, files: EditedFile[]): Observed {
  const isUnbuilt =
    run.results.some(({ kind, failure }) => kind === 'build' && failure) &&
    run.results.some(({ foundNoTest }) => foundNoTest);
  const isUnready = run.setup.unready?.some(({ folder }) => files.some(({ path }) => isInside(path, folder)));
  return { ...observed(run), ...((isUnbuilt || isUnready) && { hasFailed: true }) };
}

/** The tree with the head's way of running tests, if the patch changes that. `commands` may name scripts. */
export async function withOldTestSettings(
  mirror: GitDir,
  { onto, tree }: { onto: string; tree: string },
  commands: string[],
): Promise<string | undefined> {
  const trees = { before: await treeOf(mirror, onto), after: tree };
  const named = await pathsNamedBy(mirror, onto, commands);
  const settings = (await testEditsIn(mirror, trees)).flatMap(({ path, edit }) =>
    edit === 'config' ? path : [],
  );
  const edits = (await changedPaths(mirror, trees))
    .filter(({ path }) => settings.includes(pathText(path)) || (named.has(path) && /\.(ba)?sh$/.test(path)))
    .flatMap(({ path, before }) => (before ? { path, ...before } : []));
  return edits.length > 0 ? editTree(mirror, tree, edits) : undefined;
}

/** A merge loses a test of either parent's, unless the other parent had removed it. */
export async function lostInMerge(
  parents: [string, string],
  now: Checked & { tree: string },
  ports: TaskPorts,
): Promise<LostTest[]> {
  const { mirror, baselines } = ports;
  async function missingSince(commit: string, { tree, ...checked }: typeof now): Promise<LostTest[]> {
    const { files } = await testPartsOf(mirror, { before: await treeOf(mirror, commit), after: tree });
    const { lost, replaced } = await compareWith(commit, { ...checked, files }, ports);
    return [...lost, ...replaced.map(asGone)];
  }
  async function lostFrom(one: string, other: string): Promise<LostTest[]> {
    const lost = await missingSince(one, now);
    if (lost.length === 0) return lost;
    const [tree, run] = [await treeOf(mirror, other), await baselines.of(other)];
    const ancestor = await git(mirror, ['merge-base', one, other]);
    return without(lost, await missingSince(ancestor, { tree, run, isCutShort: observed(run).hasFailed }));
  }
  const [head, base] = parents;
  const fromHead = await lostFrom(head, base);
  return [...fromHead, ...without(await lostFrom(base, head), fromHead)];
}

function without(tests: LostTest[], others: LostTest[]): LostTest[] {
  return subtract(tests, others, ({ name }) => name);
}
