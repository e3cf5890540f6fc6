import { UserError } from '../config/user-error.ts';
import { changedPaths } from '../git/diff.ts';
import { treeOf } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { readCatalog } from '../harness/catalog.ts';
import { type Checks, ranNoTests } from '../harness/checks.ts';
import { harnessFiles } from '../harness/materialise.ts';
import type { CommandResult } from '../outcome/commands.ts';
import type { Verification } from '../outcome/verification.ts';
import type { Project } from '../workshop/workshop.ts';
import { catalogOf, checksOf } from './method.ts';
import { MODES } from './modes.ts';
import { recall, save } from './progress.ts';
import { commitOfWork, fitToKeep } from './project.ts';
import { Interruption, type Task, type TaskPorts } from './task.ts';

/** A whole tree, and the commit that it would be pushed on. */
type Candidate = Pick<Verification, 'tree' | 'onto' | 'turn'>;
type Findings = Omit<Verification, 'status' | keyof Candidate>;

/** Checks a tree, unless this run already has, in the same turn if one is named. Undefined if the run was canceled meanwhile. */
export async function verify(
  candidate: Candidate,
  task: Task,
  ports: TaskPorts,
): Promise<Verification | undefined> {
  const { journal, earlier, signal } = ports;
  const own = await recall(journal, 'verification');
  const covers = ({ tree, turn }: Verification): boolean =>
    tree === candidate.tree && turn === (candidate.turn ?? turn);
  if (own && covers(own)) return own;
  const last = own ?? (earlier && task.leg > 1 ? await recall(earlier, 'verification') : undefined);
  const verification = last && covers(last) ? last : await runChecks(candidate, last, task, ports);
  if (signal.reason instanceof Interruption) throw signal.reason;
  if (signal.aborted) return undefined;
  await save(journal, 'verification', verification);
  await save(journal, 'step', 'publishing');
  return verification;
}

async function runChecks(
  candidate: Candidate,
  last: Verification | undefined,
  task: Task,
  ports: TaskPorts,
): Promise<Verification> {
  const checking =
    MODES[task.mode].tree === 'control'
      ? checkHarness(candidate, ports)
      : checkCode(candidate, last, task, ports);
  const findings = await checking.catch(async (fault: Error): Promise<Findings> => {
    if (!ports.signal.aborted && !ports.givesUpOn(fault, 'publish')) throw fault;
    // Work that could not be checked is held, not lost.
    const result = { command: 'verification', failure: 'could not be run', output: fault.message, ms: 0 };
    return {
      profiles: [],
      results: [await fitToKeep(result, ports.redactor)],
      blocked: [],
      couldNotRun: true,
    };
  });
  return { ...candidate, ...findings, status: statusOf(findings.results) };
}

async function checkCode(
  { tree, onto }: Candidate,
  last: Verification | undefined,
  task: Task,
  ports: TaskPorts,
): Promise<Findings> {
  const { mirror } = ports;
  const catalog = await catalogOf(task, mirror);
  const edits = await changedPaths(mirror, { before: await treeOf(mirror, onto), after: tree });
  const changed = edits.map(({ path }) => pathText(path));
  const checks = await checksOf(task, mirror, catalog, { trees: [onto, tree], changed });
  const profiles =
    task.policy.verify === 'auto'
      ? checks.profiles.map(({ id, version, source }) => ({ id, version, source }))
      : [];
  if (checks.commands.length === 0) return { profiles, results: [], blocked: [] };

  await save(ports.journal, 'step', 'verifying');
  const project = await ports.projects.at(onto);
  const patched = await runCommands(project, await commitOfWork(mirror, tree, onto), checks.commands, ports);
  const findings = { profiles, results: patched.results, blocked: ports.projects.blockedWith(last?.blocked) };
  const known = last?.onto === onto ? last.withoutPatch : undefined;
  const needsBaseline = patched.foundNoTest.length > 0 || (!known && statusOf(patched.results) === 'failed');
  if (!needsBaseline) return { ...findings, withoutPatch: known };

  const { commands } = await checksOf(task, mirror, catalog, { trees: [onto] });
  const baseline = await runCommands(project, onto, commands, ports);
  // Any test can print that there are none, so that counts only where there were none before.
  const lost = patched.foundNoTest.find(
    ({ command, failure }) =>
      baseline.results.some((before) => before.command === command) ||
      baseline.foundNoTest.some((before) => before.command === command && failure && !before.failure),
  );
  const results =
    lost && statusOf(patched.results) !== 'failed'
      ? [...patched.results, { ...lost, failure: lost.failure ?? 'found no test' }]
      : patched.results;
  return { ...findings, results, withoutPatch: statusOf(baseline.results) };
}

/** Up to the first failure. A command that says it found no test is set apart, however it ended. */
async function runCommands(
  project: Project,
  commit: string,
  commands: Checks['commands'],
  ports: TaskPorts,
): Promise<{ results: CommandResult[]; foundNoTest: CommandResult[] }> {
  const results: CommandResult[] = [];
  const foundNoTest: CommandResult[] = [];
  const left = [...commands];
  while (left.length > 0 && statusOf(results) !== 'failed') {
    const ran = await ports.workshop.run(
      project,
      commit,
      left.map(({ run }) => run),
    );
    if (ran.setup.status === 'failed') results.push(await fitToKeep(ran.setup.failed, ports.redactor));
    for (const result of ran.results) {
      const check = left.shift();
      const isEmpty = check && ranNoTests(check, result.output);
      (isEmpty ? foundNoTest : results).push(await fitToKeep(result, ports.redactor));
    }
  }
  return { results, foundNoTest };
}

/** A harness that cannot be read would stop every later run. */
async function checkHarness({ tree }: Candidate, { mirror, redactor }: TaskPorts): Promise<Findings> {
  const passed = { command: 'loading the harness', output: '', ms: 0 };
  const result = await Promise.all([
    readCatalog(mirror, tree),
    harnessFiles(mirror, tree, 'task'),
    harnessFiles(mirror, tree, 'harness'),
  ]).then(
    () => passed,
    (fault: unknown) => {
      if (!(fault instanceof UserError)) throw fault;
      return { ...passed, failure: 'found a fault', output: fault.message };
    },
  );
  return { profiles: [], results: [await fitToKeep(result, redactor)], blocked: [] };
}

function statusOf(results: CommandResult[]): Verification['status'] {
  if (results.length === 0) return 'not_verified';
  return results.some(({ failure }) => failure) ? 'failed' : 'passed';
}
