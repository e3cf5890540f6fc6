import { type Excerpt, excerpt } from '../../../domain/outcome/excerpt.ts';
import {
  failureIn,
  type JudgedCheck,
  type LostTest,
  type Verification,
} from '../../../domain/outcome/verification.ts';
import { isBrokenByMerge } from '../../../domain/test-results/merge.ts';
import { failedTestsOf, observed } from '../../../domain/test-results/proof.ts';
import { type CheckRun, countRan, hasFailed, ran, testsIn } from '../../../domain/test-results/results.ts';
import { notVerified, resultsAgainst, statusOn, verdictOn } from '../../../domain/test-results/verdict.ts';
import { type Check, isForTests } from '../../checks/check.ts';
import { failingAsBefore } from '../../checks/failing-as-before.ts';
import { changesUnready, untestedIn } from '../../checks/untested.ts';
import { contentAt } from '../../dependencies/content.ts';
import { pathsNamedBy } from '../../harness/named-files.ts';
import { BRIEF_OUTPUT_BYTES, commitOfWork, fitToKeep, OUTPUT_BYTES, servicesToKeep } from '../codebase.ts';
import { missingIn } from '../prepare/content.ts';
import { save } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { type Candidate, examineTests } from './examine-tests.ts';
import {
  baselinesWithin,
  isHopeless,
  notRunIn,
  type PatchScope,
  patchScopeOf,
  sourcesOf,
} from './patch-scope.ts';

const NOT_RUN: CheckRun = { setup: { status: 'none' }, results: [] };

export type Findings = Omit<Verification, keyof Candidate | 'blocked'>;

/** A patch's run, and the same checks on its parents. */
interface Runs {
  candidate: Candidate;
  scope: PatchScope;
  run: CheckRun;
  baseline: CheckRun;
  onBase: CheckRun;
  /** An eval compares no tests. */
  isTrial: boolean;
}

/** Runs the checks that a tree's changes can affect, and compares what they did with the baseline. */
export async function checkCode(candidate: Candidate, task: Task, given: TaskPorts): Promise<Findings> {
  const scope = await patchScopeOf(candidate, task, given);
  const portsFor = (part: PatchScope): TaskPorts => ({
    ...given,
    baselines: baselinesWithin(part, given.baselines),
  });
  const { missingContent, ...all } = await runInScope(candidate, scope, task, portsFor(scope));
  const excused = failingAsBefore(all.run, [all.baseline, all.onBase], scope.changed);
  const runs = withoutTestsOf(excused, all);
  const ports = portsFor(runs.scope);
  const { run, baseline, onBase } = runs;
  const { results, oldFailures } = resultsAgainst(run, baseline, onBase);
  const oldTests = resultsAgainst(all.run, all.baseline).results.filter(
    (each) => each.failure && isTestOf(excused, each),
  );
  const whole = task.isTrial ? NOT_RUN : await given.baselines.of(candidate.onto);
  const tests = testsIn(run);
  const failure = failureIn({ results });
  return {
    missingContent,
    profiles: sourcesOf(scope, task),
    results: await Promise.all(results.map((result) => kept(result, !result.failure, ports))),
    oldFailures: await Promise.all([...oldFailures, ...oldTests].map((result) => kept(result, true, ports))),
    notRun: shown(notRunIn(scope, run, whole), ports),
    tools: run.setup.tools,
    services: run.setup.services && servicesToKeep(run.setup.services, ports.redactor),
    tests: tests && { ran: countRan(tests), skipped: tests.named.filter((test) => !ran(test)).length },
    ...(failure ? await afterFailure(failure, results, runs, ports) : await afterPassing(runs, ports)),
  };
}

async function runInScope(
  candidate: Candidate,
  scope: PatchScope,
  { isTrial = false }: Task,
  ports: TaskPorts,
): Promise<Runs & Pick<Findings, 'missingContent'>> {
  const { mirror, dependencyManager, baselines, codebases, redactor } = ports;
  const { tree, onto, merge } = candidate;
  if (scope.commands.length > 0) await save(ports.journal, 'step', 'verifying');
  const onBase = merge && !isTrial ? await baselines.of(merge.parent) : NOT_RUN;
  const onHead = isTrial ? NOT_RUN : await baselines.of(onto);
  const facts = { candidate, scope, onBase, isTrial };
  const checks = scope.commands.filter((check) => !isHopeless(check, onHead));
  if (checks.length === 0) return { ...facts, run: NOT_RUN, baseline: onHead };

  const codebase = await codebases.at(onto);
  const commit = await commitOfWork(mirror, tree, { onto, merged: merge?.parent });
  // Where a parent fails too, the later checks must run as they did there, or their tests would seem lost.
  const goesOnAfterFailure = [onHead, onBase].some((side) => observed(side).hasFailed);
  const run = await dependencyManager.check(codebase, commit, checks, { goesOnAfterFailure });
  const failed = run.results.filter(hasFailed).map(({ command }) => command);
  // A trial needs its baseline only now.
  const usual = failed.length > 0 || run.setup.status === 'failed' ? await baselines.of(onto) : onHead;
  const lacking = scope.beyondBaseline.filter((check) => failed.includes(check.run));
  const more = lacking.length > 0 ? await dependencyManager.baseline(codebase, onto, lacking) : NOT_RUN;
  return {
    ...facts,
    run,
    baseline: { ...usual, results: [...usual.results, ...more.results] },
    missingContent: missingIn(await contentAt(codebase, commit), redactor),
  };
}

/** As if the patch had spared the tests of these projects. */
function withoutTestsOf(projects: string[], { scope, run, baseline, onBase, ...rest }: Runs): Runs {
  const isKept = (check: Pick<Check, 'kind' | 'project'>): boolean => !isTestOf(projects, check);
  const partOf = ({ setup, results }: CheckRun): CheckRun => ({ setup, results: results.filter(isKept) });
  return {
    ...rest,
    scope: { ...scope, spared: [...scope.spared, ...projects], commands: scope.commands.filter(isKept) },
    run: partOf(run),
    baseline: partOf(baseline),
    onBase: partOf(onBase),
  };
}

function isTestOf(
  projects: string[],
  { kind, project = '' }: Pick<JudgedCheck, 'kind' | 'project'>,
): boolean {
  return kind === 'test' && projects.includes(project);
}

type Judgement = Omit<Findings, 'profiles' | 'results'>;

async function afterFailure(
  failure: JudgedCheck,
  results: JudgedCheck[],
  { candidate, run, baseline, onBase, isTrial }: Runs,
  ports: TaskPorts,
): Promise<Judgement> {
  const failedTests = failedTestsOf(observed(run), observed(baseline), observed(onBase));
  // The approval of a failure must not cover a loss unseen. After a new one, tests may not have been reached.
  const isOld = failedTests.length > 0 && failedTests.every(({ isOld }) => isOld);
  const isCutShort = !isOld && results.some(({ failure, kind = 'test' }) => failure && isForTests({ kind }));
  const facts = { run, checks: [], canVerify: false, isCutShort };
  const failed = run.results.find(({ command }) => command === failure.command);
  return {
    status: 'failed',
    withoutPatch: statusOn(baseline, failed, run),
    ofMerge: candidate.merge && {
      base: candidate.merge.parent,
      baseFails: statusOn(onBase, failed, run) === 'failed',
      isCause: isBrokenByMerge(run, [baseline, onBase]),
    },
    failedTests: shown(failedTests, ports),
    lostTests: isTrial ? undefined : shownLost((await examineTests(candidate, facts, ports)).lost, ports),
  };
}

async function afterPassing(runs: Runs, ports: TaskPorts): Promise<Judgement> {
  const { candidate, scope, run, baseline, onBase, isTrial } = runs;
  const { redactQuickly } = ports.redactor;
  const untested = untestedIn(scope, scope.layout.projects, run);
  const isUnready = changesUnready(scope, run.setup.unready);
  const because = isUnready ? 'not_set_up' : untested.isWhole && 'change_not_tested';
  const verdict = because ? notVerified(because) : verdictOn(run);
  // A patch that deletes the only project leaves nothing to run, and has lost its tests.
  if (isTrial || [run, baseline, onBase].every(({ results }) => results.length === 0)) return verdict;

  const checks = scope.commands.filter(isForTests);
  const facts = { run, checks, canVerify: verdict.status === 'passed', isCutShort: false };
  const { lost, changed, proof } = await examineTests(candidate, facts, ports);
  const scripts = await pathsNamedBy(ports.mirror, candidate.onto, uncountedIn(run));
  return {
    ...(lost.length > 0 ? notVerified('tests_lost') : verdict),
    lostTests: shownLost(lost, ports),
    changedTests: excerpt(changed.map(redactQuickly)),
    proof: shown(proof, ports),
    changedScripts: excerpt(scope.changed.filter((path) => scripts.has(path))),
    untested: excerpt(untested.names.map(redactQuickly)),
  };
}

/** The test commands of the projects in which no test was counted. */
function uncountedIn({ results }: CheckRun): string[] {
  const counted = results
    .filter(({ tests }) => tests && (tests.unnamed > 0 || tests.named.some(({ isFile }) => !isFile)))
    .map(({ project }) => project);
  return results
    .filter(({ kind, project }) => kind === 'test' && !counted.includes(project))
    .map(({ command }) => command);
}

async function kept(
  result: JudgedCheck,
  holdsNothing: boolean,
  { redactor }: TaskPorts,
): Promise<JudgedCheck> {
  const bytes = holdsNothing && result.kind !== 'test' ? BRIEF_OUTPUT_BYTES : OUTPUT_BYTES;
  const { command, output } = await fitToKeep(result, redactor, bytes);
  return { ...result, command, output, project: result.project && redactor.redactQuickly(result.project) };
}

function shownLost(lost: LostTest[], ports: TaskPorts): Excerpt<LostTest> {
  const named = lost.filter(({ name }) => name);
  return { ...shown(named, ports), total: lost.length };
}

function shown<T extends { name: string }>(tests: T[], { redactor }: TaskPorts): Excerpt<T> {
  const { first, total } = excerpt(tests);
  return { first: first.map((test) => ({ ...test, name: redactor.redactQuickly(test.name) })), total };
}
