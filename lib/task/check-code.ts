import { changedPaths } from '../git/diff.ts';
import { treeOf } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { readCatalog } from '../harness/catalog.ts';
import type { Check } from '../harness/checks.ts';
import { pathsNamedBy } from '../harness/named-files.ts';
import { isTestFile, mayHoldTests } from '../harness/test-cases.ts';
import { testPartsOf } from '../harness/test-parts.ts';
import { type Excerpt, excerpt } from '../outcome/excerpt.ts';
import type { Verification } from '../outcome/verification.ts';
import { changedTestsOf, failedTestsOf, type Observed, observed, proofOf } from '../test-results/proof.ts';
import { type CheckRun, countRan, ran, type TestResult } from '../test-results/results.ts';
import { resultsAgainst, verdictOn } from '../test-results/verdict.ts';
import { type Checked, compareWith, lostInMerge } from './lost-tests.ts';
import { catalogOf, checksOf } from './method.ts';
import { save } from './progress.ts';
import { commitOfWork, fitToKeep } from './project.ts';
import type { Task, TaskPorts } from './task.ts';

/** A test without its fix may never end, so it gets a few times as long as it takes with it. */
const PATIENCE = { times: 3, atLeastMs: 60_000 };

const NOT_RUN: CheckRun = { setup: { status: 'none' }, results: [] };

/** A whole tree, and the commit that it would be pushed on. */
export interface Candidate extends Pick<Verification, 'tree' | 'onto' | 'turn'> {
  /** If it is a merge: the other parent, and the tree of git's own merge. */
  merge?: { parent: string; tree: string };
}

export type Findings = Omit<Verification, keyof Candidate | 'blocked'>;

/** Runs the checks on a tree, and compares what they did with the baseline. */
export async function checkCode(candidate: Candidate, task: Task, ports: TaskPorts): Promise<Findings> {
  const { mirror, workshop, baselines, redactor } = ports;
  const { tree, onto, merge } = candidate;
  const edits = await changedPaths(mirror, {
    before: merge?.tree ?? (await treeOf(mirror, onto)),
    after: tree,
  });
  const changed = edits.map(({ path }) => pathText(path));
  const checks = await checksOf(task, mirror, await catalogOf(task, mirror), {
    trees: [onto, tree],
    changed,
  });
  const profiles =
    task.policy.verify === 'auto'
      ? checks.profiles.map(({ id, version, source }) => ({ id, version, source }))
      : [];
  if (checks.commands.length === 0)
    return { profiles, results: [], ...verdictOn(NOT_RUN, { isExplicit: false, lost: 0 }) };

  await save(ports.journal, 'step', 'verifying');
  // Side by side, each would slow the other, and a slow test can fail.
  await baselines.settled();
  const commit = await commitOfWork(mirror, tree, onto);
  const run = await workshop.check(await ports.projects.at(onto), commit, checks.commands);
  const isPlainTrial = task.isTrial && !observed(run).hasFailed;
  const baseline = isPlainTrial ? NOT_RUN : await baselines.of(onto);
  const results = run.setup.status === 'failed' ? [run.setup.failed] : resultsAgainst(run, baseline);
  const seen = {
    profiles,
    results: await Promise.all(results.map((result) => fitToKeep(result, redactor))),
    tests: run.tests && {
      ran: countRan(run.tests),
      skipped: run.tests.named.filter((test) => !ran(test)).length,
    },
  };
  const isExplicit = await areExplicit(checks.commands, task, ports);
  if (results.some(({ failure }) => failure)) {
    return {
      ...seen,
      status: 'failed',
      withoutPatch: observed(baseline).hasFailed
        ? 'failed'
        : verdictOn(baseline, { isExplicit: true, lost: 0 }).status,
      failedTests: shown(failedTestsOf(observed(run), observed(baseline)), ports),
    };
  }
  if (task.isTrial) return { ...seen, ...verdictOn(run, { isExplicit, lost: 0 }) };

  const now = { tree, run };
  const { lost, added } = merge
    ? { lost: await lostInMerge([onto, merge.parent], now, ports), added: [] }
    : await compareWith(onto, now, ports);
  const verdict = verdictOn(run, { isExplicit, lost: lost.length });
  const commands = checks.commands.map(({ run }) => run);
  const isCounted = run.tests && (run.tests.unnamed > 0 || run.tests.named.some(({ isFile }) => !isFile));
  const named = isCounted ? undefined : await pathsNamedBy(mirror, onto, commands);
  return {
    ...seen,
    ...verdict,
    lostTests: {
      ...shown(
        lost.filter(({ name }) => name),
        ports,
      ),
      total: lost.length,
    },
    changedScripts: excerpt(changed.filter((path) => named?.has(path))),
    ...(verdict.status === 'passed' &&
      (await examineTests(candidate, { ...now, baseline, added, checks: checks.commands }, ports))),
  };
}

/** A default profile guesses its commands. Any other was written by someone who knows the project. */
async function areExplicit(checks: Check[], { policy }: Task, { mirror }: TaskPorts): Promise<boolean> {
  if (policy.verify !== 'auto') return true;
  const { profiles } = await readCatalog(mirror, undefined);
  const guesses = profiles.flatMap(({ commands }) => commands.map(({ run }) => run));
  return !checks.some(({ run }) => guesses.includes(run));
}

/** Runs the patch's tests on the old code, and the old tests on the patch's code. */
async function examineTests(
  { tree, onto, merge }: Candidate,
  facts: Checked & { baseline: CheckRun; added: TestResult[]; checks: Check[] },
  ports: TaskPorts,
): Promise<Pick<Findings, 'proof' | 'changedTests'>> {
  const { mirror, workshop, redactor } = ports;
  const [baseline, patched] = [observed(facts.baseline), observed(facts.run)];
  const headTree = await treeOf(mirror, onto);
  const { files, ...trees } = await testPartsOf(mirror, { before: merge?.tree ?? headTree, after: tree });
  const project = await ports.projects.at(onto);
  const tookMs = facts.run.results.reduce((sum, { ms }) => sum + ms, 0);
  const timeoutMs = Math.min(project.timeoutMs, Math.max(PATIENCE.atLeastMs, PATIENCE.times * tookMs));

  async function on(other: string): Promise<Observed> {
    if (other === tree) return patched;
    if (other === headTree) return baseline;
    const commit = await commitOfWork(mirror, other, onto);
    return observed(
      await workshop.check(project, commit, facts.checks, { timeoutMs, goesOnAfterFailure: true }),
    );
  }

  const onlyAddsTests = files.every(({ path, before }) => before === undefined && isTestFile(path));
  const changedTests = onlyAddsTests ? [] : changedTestsOf(await on(trees.codeAlone), files);
  // A patch of tests alone has no change to go without, and git's own merge may not even compile.
  const canProve = !merge && trees.testsAlone !== tree;
  const proof = canProve
    ? proofOf({
        ...{ baseline, patched, added: facts.added },
        testsAlone: await on(trees.testsAlone),
        files: files.filter(({ path }) => mayHoldTests(path)),
      })
    : [];
  return {
    proof: shown(proof, ports),
    changedTests: excerpt(changedTests.map((name) => redactor.redactQuickly(name))),
  };
}

function shown<T extends { name: string }>(tests: T[], { redactor }: TaskPorts): Excerpt<T> {
  const { first, total } = excerpt(tests);
  return { first: first.map((test) => ({ ...test, name: redactor.redactQuickly(test.name) })), total };
}
