import { type Excerpt, excerpt } from '../../../domain/outcome/excerpt.ts';
import type { LostTest, Verification } from '../../../domain/outcome/verification.ts';
import { isBrokenByMerge } from '../../../domain/test-results/merge.ts';
import { failedTestsOf, observed } from '../../../domain/test-results/proof.ts';
import { type CheckRun, countRan, ran, testsIn } from '../../../domain/test-results/results.ts';
import { notVerified, resultsAgainst, verdictOn } from '../../../domain/test-results/verdict.ts';
import { changedPaths } from '../../../infra/git/diff.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { contentAt } from '../../dependencies/content.ts';
import { pathsNamedBy } from '../../harness/named-files.ts';
import { commitOfWork, fitToKeep } from '../codebase.ts';
import { missingIn } from '../prepare/content.ts';
import { catalogOf, checksOf } from '../prepare/method.ts';
import { save } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { type Candidate, examineTests } from './examine-tests.ts';

const NOT_RUN: CheckRun = { setup: { status: 'none' }, results: [] };

export type Findings = Omit<Verification, keyof Candidate | 'blocked'>;

/** Runs the checks on a tree, and compares what they did with the baseline. */
export async function checkCode(candidate: Candidate, task: Task, ports: TaskPorts): Promise<Findings> {
  const { mirror, dependencyManager, baselines, redactor } = ports;
  const { tree, onto, merge } = candidate;
  const edits = await changedPaths(mirror, {
    before: merge?.tree ?? (await treeOf(mirror, onto)),
    after: tree,
  });
  const changed = edits.map(({ path }) => pathText(path));
  const checks = await checksOf(task, mirror, await catalogOf(task, mirror), {
    // What git's own merge takes away, such as a script, was removed on the base.
    trees: tree === merge?.tree ? [tree] : [onto, tree],
    changed,
  });
  const profiles =
    task.policy.verify === 'auto'
      ? checks.profiles.map(({ id, version, source }) => ({ id, version, source }))
      : [];
  if (checks.commands.length === 0) return { profiles, results: [], ...notVerified('nothing_to_run') };

  await save(ports.journal, 'step', 'verifying');
  const commit = await commitOfWork(mirror, tree, { onto, merged: merge?.parent });
  const onBase = merge && !task.isTrial ? await baselines.of(merge.parent) : NOT_RUN;
  // Where a parent fails too, the later checks must run as they did there, or their tests would seem lost.
  const goesOnAfterFailure =
    !task.isTrial && [await baselines.of(onto), onBase].some((side) => observed(side).hasFailed);
  const run = await dependencyManager.check(await ports.codebases.at(onto), commit, checks.commands, {
    goesOnAfterFailure,
  });
  const isPlainTrial = task.isTrial && !observed(run).hasFailed;
  const baseline = isPlainTrial ? NOT_RUN : await baselines.of(onto);
  const results = run.setup.status === 'failed' ? [run.setup.failed] : resultsAgainst(run, baseline);
  const tests = testsIn(run);
  const seen = {
    missingContent: missingIn(await contentAt(await ports.codebases.at(onto), commit), redactor),
    profiles,
    results: await Promise.all(results.map((result) => fitToKeep(result, redactor))),
    tests: tests && {
      ran: countRan(tests),
      skipped: tests.named.filter((test) => !ran(test)).length,
    },
  };
  if (results.some(({ failure }) => failure)) {
    // The approval of a failure must not cover a loss unseen. After a new one, tests may not have been reached.
    const failed = failedTestsOf(observed(run), observed(baseline), observed(onBase));
    const isOld = failed.length > 0 && failed.every(({ isOld }) => isOld);
    const facts = { run, checks: checks.commands, canVerify: false, isCutShort: !isOld };
    return {
      ...seen,
      lostTests: task.isTrial
        ? undefined
        : shownLost((await examineTests(candidate, facts, ports)).lost, ports),
      status: 'failed',
      withoutPatch: observed(baseline).hasFailed ? 'failed' : verdictOn(baseline, true).status,
      ofMerge: merge && {
        base: merge.parent,
        baseFails: observed(onBase).hasFailed,
        isCause: isBrokenByMerge(run, [baseline, onBase]),
      },
      failedTests: shown(failed, ports),
    };
  }
  // What Lathe found in a project is a guess. Any other command was written by someone who knows it.
  const verdict = verdictOn(
    run,
    checks.commands.some(({ project }) => !project),
  );
  if (task.isTrial) return { ...seen, ...verdict };

  const facts = { run, checks: checks.commands, canVerify: verdict.status === 'passed', isCutShort: false };
  const { lost, changed: changedTests, proof } = await examineTests(candidate, facts, ports);
  const isCounted = tests && (tests.unnamed > 0 || tests.named.some(({ isFile }) => !isFile));
  const commands = checks.commands.map((check) => check.run);
  const scripts = isCounted ? undefined : await pathsNamedBy(mirror, onto, commands);
  return {
    ...seen,
    ...(lost.length > 0 ? notVerified('tests_lost') : verdict),
    lostTests: shownLost(lost, ports),
    changedTests: excerpt(changedTests.map(redactor.redactQuickly)),
    proof: shown(proof, ports),
    changedScripts: excerpt(changed.filter((path) => scripts?.has(path))),
  };
}

function shownLost(lost: LostTest[], ports: TaskPorts): Excerpt<LostTest> {
  const named = lost.filter(({ name }) => name);
  return { ...shown(named, ports), total: lost.length };
}

function shown<T extends { name: string }>(tests: T[], { redactor }: TaskPorts): Excerpt<T> {
  const { first, total } = excerpt(tests);
  return { first: first.map((test) => ({ ...test, name: redactor.redactQuickly(test.name) })), total };
}
