import type { Verification } from '../../../domain/outcome/verification.ts';
import type { Step } from '../../../infra/git/change.ts';
import { UserError } from '../../../util/user-error.ts';
import { readCatalog } from '../../harness/catalog.ts';
import { readHarness } from '../../harness/materialise.ts';
import { fitToKeep } from '../codebase.ts';
import { isSetup, MODES } from '../modes.ts';
import { recall, save } from '../progress.ts';
import { tryProposal } from '../setup/trials.ts';
import { Interruption, type Task, type TaskPorts } from '../task.ts';
import { checkCode, type Findings } from './check-code.ts';
import type { Candidate } from './examine-tests.ts';

export function candidateOf({ before, after, onto, merged }: Step): Candidate {
  return { tree: after, onto, merge: merged ? { parent: merged, tree: before } : undefined };
}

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
  // Settings that waited for hosts may have them now.
  const stands = last && covers(last) && !last.wantedHosts;
  const verification = stands ? last : await runChecks(candidate, last, task, ports);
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
  const { tree, onto, turn } = candidate;
  const check = isSetup(task) ? tryProposal : checkCode;
  const checking =
    MODES[task.mode].tree === 'control' ? checkHarness(tree, ports) : check(candidate, task, ports);
  const findings = await checking.catch(async (error: Error): Promise<Findings> => {
    if (!ports.signal.aborted && !ports.givesUpOn(error, 'publish')) throw error;
    // Work that could not be checked is held, not lost.
    const result = { command: 'verification', failure: 'could not be run', output: error.message, ms: 0 };
    return {
      status: 'failed',
      profiles: [],
      results: [await fitToKeep(result, ports.redactor)],
      couldNotRun: true,
    };
  });
  return { tree, onto, turn, ...findings, blocked: ports.codebases.blockedWith(last?.blocked) };
}

/** A harness that cannot be read would stop every later run. */
async function checkHarness(tree: string, { mirror, redactor }: TaskPorts): Promise<Findings> {
  const passed = { command: 'loading the harness', output: '', ms: 0 };
  const result = await Promise.all([
    readCatalog(mirror, tree),
    readHarness(mirror, tree, 'task'),
    readHarness(mirror, tree, 'harness'),
  ]).then(
    () => passed,
    (error: unknown) => {
      if (!(error instanceof UserError)) throw error;
      return { ...passed, failure: 'found a fault', output: error.message };
    },
  );
  const status = 'failure' in result ? 'failed' : 'passed';
  return { status, profiles: [], results: [await fitToKeep(result, redactor)] };
}
