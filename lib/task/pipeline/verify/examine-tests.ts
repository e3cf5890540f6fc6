import type { LostTest, Proof } from '../../../domain/outcome/verification.ts';
import { compareTests } from '../../../domain/test-results/compare.ts';
import {
  agreed,
  changedTestsOf,
  fewerOf,
  mayBeChance,
  needlesslyReplaced,
  type Observed,
  observed,
  observedInPart,
  proofOf,
} from '../../../domain/test-results/proof.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { type Check, isForTests } from '../../checks/check.ts';
import { isTestFile, mayHoldTests } from '../../harness/test-files/test-cases.ts';
import { testPartsOf } from '../../harness/test-files/test-parts.ts';
import { commitOfWork } from '../codebase.ts';
import type { TaskPorts } from '../task.ts';
import { type Checked, compareWith, lostInMerge, withOldTestSettings } from './lost-tests.ts';

/** A test without its fix may never end, so it gets a few times as long as it takes with it. */
const PATIENCE = { times: 3, atLeastMs: 60_000 };

/** A whole tree, and the commit that it would be pushed on. */
export interface Candidate {
  tree: string;
  onto: string;
  /** The agent's turn that left it. */
  turn?: number;
  /** If it is a merge: the other parent, and the tree of git's own merge. */
  merge?: { parent: string; tree: string };
}

interface Facts extends Checked {
  /** The tests, and the builds that they may need. */
  checks: Check[];
  canVerify: boolean;
}

export interface Examination {
  lost: LostTest[];
  changed: string[];
  proof: Proof[];
}

/**
 * What a patch has done to the tests. Where that can be verified, it also runs the old tests
 * on the patch's code, and the patch's tests on the old code.
 */
export async function examineTests(
  { tree, onto, merge }: Candidate,
  { run, checks, canVerify, isCutShort }: Facts,
  ports: TaskPorts,
): Promise<Examination> {
  const { mirror, dependencyManager, baselines } = ports;
  const headTree = await treeOf(mirror, onto);
  const { files, ...trees } = await testPartsOf(mirror, { before: merge?.tree ?? headTree, after: tree });
  const { lost, added, replaced } = merge
    ? {
        lost: await lostInMerge([onto, merge.parent], { tree, run, isCutShort }, ports),
        added: [],
        replaced: [],
      }
    : await compareWith(onto, { files, run, isCutShort }, ports);
  if (!canVerify) return { lost, changed: [], proof: [] };

  const [baseline, patched] = [observed(await baselines.of(onto)), observed(run)];
  const codebase = await ports.codebases.at(onto);
  const tookMs = run.results.filter(isForTests).reduce((sum, { ms }) => sum + ms, 0);
  const timeoutMs = Math.min(codebase.timeoutMs, Math.max(PATIENCE.atLeastMs, PATIENCE.times * tookMs));

  async function on(other: string): Promise<Observed> {
    if (other === tree) return patched;
    if (other === headTree) return baseline;
    const commit = await commitOfWork(mirror, other, { onto, merged: merge?.parent });
    const once = async (): Promise<Observed> =>
      observedInPart(
        await dependencyManager.check(codebase, commit, checks, { timeoutMs, goesOnAfterFailure: true }),
        { whole: run, baseline, files },
      );
    const first = await once();
    return mayBeChance(first, baseline, files) ? agreed(first, await once()) : first;
  }

  const onlyAddsTests = files.every(({ path, before }) => before === undefined && isTestFile(path));
  // In a total, added tests make up for those that the patch's code or settings leave out.
  const isRecounted = !merge && lost.length === 0 && Boolean(baseline.tests?.unnamed);
  const oldTests = onlyAddsTests && !isRecounted ? patched : await on(trees.codeAlone);
  const uncounted = isRecounted ? fewerOf(oldTests, baseline, files) : [];
  // A baseline that failed may not have reached the tests that the patch's settings leave out.
  const commands = checks.filter(({ kind }) => kind === 'test').map((check) => check.run);
  const asBefore =
    baseline.hasFailed && !merge && (await withOldTestSettings(mirror, { onto, tree }, commands));
  const leftOut =
    asBefore && lost.length === 0 ? compareTests((await on(asBefore)).tests, patched.tests).lost : [];
  const allLost = [
    ...lost,
    ...(leftOut.length > 0 ? leftOut : uncounted),
    ...needlesslyReplaced(replaced, oldTests),
  ];
  if (allLost.length > 0) return { lost: allLost, changed: [], proof: [] };

  // A patch of tests alone has no change to go without, and git's own merge may not even compile.
  const testsAlone = merge || trees.testsAlone === tree ? undefined : await on(trees.testsAlone);
  const sources = files.filter(({ path }) => mayHoldTests(path));
  return {
    lost: [],
    changed: changedTestsOf(oldTests, files),
    proof: testsAlone ? proofOf({ baseline, testsAlone, patched, added, files: sources }) : [],
  };
}
