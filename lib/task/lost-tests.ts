import { changedPaths } from '../git/diff.ts';
import { type GitDir, git } from '../git/git.ts';
import { treeOf } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { editTree } from '../git/trees.ts';
import { pathsNamedBy } from '../harness/named-files.ts';
import { casesIn } from '../harness/test-cases.ts';
import { judgeEdits, testEditsIn } from '../harness/test-edits.ts';
import { testPartsOf } from '../harness/test-parts.ts';
import type { LostTest } from '../outcome/verification.ts';
import { asGone, type Comparison, compareTests } from '../test-results/compare.ts';
import { subtract } from '../test-results/multiset.ts';
import { observed } from '../test-results/proof.ts';
import type { CheckRun } from '../test-results/results.ts';
import type { TaskPorts } from './task.ts';

/** A tree, and how the checks went on it. */
interface Checked {
  tree: string;
  run: CheckRun;
}

/** What became of the tests that ran on a commit. */
export async function compareWith(commit: string, now: Checked, ports: TaskPorts): Promise<Comparison> {
  const { mirror, baselines } = ports;
  const baseline = await baselines.of(commit);
  const trees = { before: await treeOf(mirror, commit), after: now.tree };
  const { files } = await testPartsOf(mirror, trees);
  const first = compareTests(baseline.tests, now.run.tests, files);
  const comparison = first.namesMayVary
    ? compareTests(baseline.tests, now.run.tests, files, (await baselines.again(commit)).tests)
    : first;
  const isCounted = baseline.tests !== undefined || now.run.tests !== undefined;
  if (comparison.lost.length > 0 || !isCounted || !observed(baseline).hasFailed) return comparison;

  // A test that does not compile has no result, and deleting it would make the checks pass.
  const reached = new Set(baseline.tests?.named.map(({ name }) => name.replace(/\[.*/s, '')));
  const removed = judgeEdits(files).filter(({ path, edit }) => {
    const { before } = files.find((file) => file.path === path) ?? {};
    return edit !== 'config' && !casesIn(path, before).some((name) => reached.has(name));
  });
  return { ...comparison, lost: removed.map(({ path }) => ({ name: path, how: 'gone' })) };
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
  now: Checked,
  ports: TaskPorts,
): Promise<LostTest[]> {
  const { mirror, baselines } = ports;
  async function lostFrom(one: string, other: string): Promise<LostTest[]> {
    const lost = missingIn(await compareWith(one, now, ports));
    const run = await baselines.of(other);
    if (lost.length === 0 || observed(run).hasFailed) return lost;
    const ancestor = await git(mirror, ['merge-base', one, other]);
    const removed = await compareWith(ancestor, { tree: await treeOf(mirror, other), run }, ports);
    return without(lost, missingIn(removed));
  }
  const [head, base] = parents;
  const fromHead = await lostFrom(head, base);
  return [...fromHead, ...without(await lostFrom(base, head), fromHead)];
}

function missingIn({ lost, replaced }: Comparison): LostTest[] {
  return [...lost, ...replaced.map(asGone)];
}

function without(tests: LostTest[], others: LostTest[]): LostTest[] {
  return subtract(tests, others, ({ name }) => name);
}
