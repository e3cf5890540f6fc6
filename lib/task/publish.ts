import { applyChange } from '../git/apply.ts';
import type { TreePair } from '../git/diff.ts';
import { isAncestor, treeOf, writeCommit } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { RemoteError } from '../git/remote.ts';
import { listTree } from '../git/trees.ts';
import { commitMessage } from '../messages/commit-message.ts';
import type { Obstacle, Outcome } from '../outcome/outcome.ts';
import { inspectChange } from './inspect.ts';
import { recall, save, type Work } from './progress.ts';
import type { Task, TaskPorts } from './task.ts';

/** How often to start over on a head that moves during the push, before leaving it for later. */
const ROUNDS = 5;

export interface Ending {
  outcome: Outcome;
  at: number;
}

/** Pushes the work if it may be pushed, and settles how the run ended. Safe to repeat. */
export async function publish(task: Task, work: Work, ports: TaskPorts): Promise<Ending> {
  const settled = await recall(ports.journal, 'ending');
  if (settled) return settled;
  const outcome = await deliver(task, work, ports).catch((fault: Error) => {
    if (!ports.givesUpOn(fault, 'publish')) throw fault;
    return handOver('unconfirmed', ports.redactor.redactQuickly(fault.message));
  });
  const ending = { outcome, at: Date.now() };
  await save(ports.journal, 'ending', ending);
  return ending;
}

async function deliver(task: Task, work: Work, ports: TaskPorts): Promise<Outcome> {
  if (work.outcome || !work.change) return work.outcome ?? { kind: 'unchanged' };
  const { mirror, journal, redactor } = ports;
  const { branch } = task.source.head;
  for (let round = 0; round <= ROUNDS; round++) {
    const tip = await mirror.fetch(`refs/heads/${branch}`);
    const settled = await fateOfLastPush(task, tip, ports);
    if (settled) return settled;
    if (!tip) return handOver('branch-gone');

    const tree = await treeOnTop(tip, work.change, task, ports);
    if (typeof tree !== 'string') return tree;
    const sha = await writeCommit(mirror, {
      tree,
      parent: tip,
      message: await redactor.redact(commitMessage(task)),
      author: await ports.destination.author(),
      date: new Date(work.endedAt),
    });
    const commit = { sha, parent: tip };
    const veto = await ports.destination.clear(commit);
    if (veto) return veto;
    await save(journal, 'push', commit);
    const result = await mirror.push({ branch, from: tip, to: sha });
    const answer = result.accepted ? result : { ...result, reason: await redactor.redact(result.reason) };
    await save(journal, 'push', { ...commit, answer });
  }
  throw new RemoteError('The branch kept moving.');
}

/** Only the remote's refs say whether a push landed. Undefined when it is safe to push, or to push again. */
async function fateOfLastPush(
  task: Task,
  tip: string | undefined,
  { journal, mirror }: TaskPorts,
): Promise<Outcome | undefined> {
  const push = await recall(journal, 'push');
  if (!push) return undefined;
  const { sha, parent, answer } = push;
  // A branch that was merged and deleted at once lives on in the pull request's ref.
  const head = tip ?? (await mirror.fetch(task.source.head.ref));
  if (head && (await isAncestor(mirror, sha, head))) return { kind: 'pushed', commit: sha, parent };
  if (answer?.accepted === false) return tip === parent ? handOver('refused', answer.reason) : undefined;
  if (!answer && tip === parent) return undefined;
  // It may have landed and been taken out again, and then a second commit would undo someone's decision.
  return handOver('unconfirmed', 'The commit was sent, and is not on the branch now.');
}

/** The tip's tree with the agent's change alone, or the reason why there is none to push. */
async function treeOnTop(
  tip: string,
  change: TreePair,
  task: Task,
  ports: TaskPorts,
): Promise<string | Outcome> {
  const { mirror } = ports;
  const before = await treeOf(mirror, tip);
  const applied = await applyChange(mirror, change, before);
  if ('conflicts' in applied)
    return handOver('conflict', applied.conflicts.slice(0, 20).map(pathText).join('\n'));
  if (applied.tree === before) return { kind: 'already-applied' };
  if (tip === task.source.head.sha) return applied.tree;
  const context = { policy: task.policy, filesBefore: (await listTree(mirror, before)).length };
  return (await inspectChange({ before, after: applied.tree }, context, ports)).objection ?? applied.tree;
}

function handOver(obstacle: Obstacle, detail?: string): Outcome {
  return { kind: 'handed-over', obstacle, detail };
}
