import { applyChange, changedPaths, type TreePair } from '../git/diff.ts';
import { isAncestor, treeOf, writeCommit } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { RemoteError } from '../git/remote.ts';
import { listTree } from '../git/trees.ts';
import { commitMessage } from '../messages/commit-message.ts';
import type { Obstacle, Outcome } from '../outcome/outcome.ts';
import { transferFilter } from '../policy/transfer-filter.ts';
import { isFiltered } from '../workspace/filtered-tree.ts';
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
    if (!ports.givesUpOn(fault)) throw fault;
    return handOver('unconfirmed', ports.redactor.redactQuickly(fault.message));
  });
  const ending = { outcome, at: Date.now() };
  await save(ports.journal, 'ending', ending);
  return ending;
}

async function deliver(task: Task, work: Work, ports: TaskPorts): Promise<Outcome> {
  if (work.outcome || !work.change) return work.outcome ?? { kind: 'unchanged' };
  const { mirror, journal } = ports;
  const { branch } = task.source.head;
  let lastPush: { onto: string; refusal?: string } | undefined;
  // Each round begins by reading the branch back: only that says whether an earlier push landed.
  for (let round = 0; round <= ROUNDS; round++) {
    const tip = await mirror.fetch(`refs/heads/${branch}`);
    if (!tip) return handOver('branch-gone');
    const planned = await recall(journal, 'commit');
    if (planned && (await isAncestor(mirror, planned.sha, tip))) {
      return { kind: 'pushed', commit: planned.sha, parent: planned.parent };
    }
    if (lastPush && !lastPush.refusal)
      return handOver('unconfirmed', 'The push was accepted, but is not there.');
    if (lastPush?.onto === tip) return handOver('refused', lastPush.refusal);

    const tree = await treeOnTop(tip, work.change, { task, work, ports });
    if (typeof tree !== 'string') return tree;
    const sha = await writeCommit(mirror, {
      tree,
      parent: tip,
      message: await ports.redactor.redact(commitMessage(task)),
      author: await ports.destination.author(),
      date: new Date(work.endedAt),
    });
    await save(journal, 'commit', { sha, parent: tip });
    const veto = await ports.destination.clear({ sha, parent: tip });
    if (veto) return veto;
    const result = await mirror.push({ branch, from: tip, to: sha });
    lastPush = {
      onto: tip,
      refusal: result.accepted ? undefined : await ports.redactor.redact(result.reason),
    };
  }
  throw new RemoteError('The branch kept moving.');
}

/** The tip's tree with the agent's change alone, or the reason why there is none to push. */
async function treeOnTop(
  tip: string,
  change: TreePair,
  { task, work, ports }: { task: Task; work: Work; ports: TaskPorts },
): Promise<string | Outcome> {
  const { mirror } = ports;
  const before = await treeOf(mirror, tip);
  const merged = await applyChange(mirror, change, before);
  if ('conflicts' in merged)
    return handOver('conflict', merged.conflicts.slice(0, 20).map(pathText).join('\n'));
  if (merged.tree === before) return { kind: 'already-applied' };
  if (tip === task.source.head.sha) return merged.tree;

  // The merge follows renames, so the change may now touch other paths than those that were gated.
  const moved = { before, after: merged.tree };
  const filter = transferFilter(work.latheignore ?? '');
  const crossing = (await changedPaths(mirror, moved)).find((edit) =>
    isFiltered(filter, edit.path, edit.after),
  );
  if (crossing) return handOver('conflict', pathText(crossing.path));
  const filesBefore = (await listTree(mirror, before)).length;
  return (await inspectChange(moved, { policy: task.policy, filesBefore }, ports)).objection ?? merged.tree;
}

function handOver(obstacle: Obstacle, detail?: string): Outcome {
  return { kind: 'handed-over', obstacle, detail };
}
