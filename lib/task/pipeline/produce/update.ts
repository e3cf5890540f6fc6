import { excerpt } from '../../../domain/outcome/excerpt.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import type { RunReport } from '../../../domain/outcome/report.ts';
import { startingPoint } from '../../../infra/git/change.ts';
import { treesOfChanges } from '../../../infra/git/diff.ts';
import { mergeBase } from '../../../infra/git/objects.ts';
import { type GitPath, pathText } from '../../../infra/git/paths.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { UserError } from '../../../util/user-error.ts';
import { outOfReach } from '../../workspace/conflicts.ts';
import { MODES } from '../modes.ts';
import { fetchSource, prepare } from '../prepare/prepare.ts';
import type { Draft, Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';
import { emptyWork } from './collect.ts';
import { conflictList, judgePatch } from './patch.ts';
import { runTurn } from './turn.ts';

/** Git's own merge of the base. An agent takes it over only if it has conflicts, and can resolve them all. */
export async function updateWork(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft | Outcome> {
  const { mirror } = ports;
  const { head, base } = task.source;
  await fetchSource(task.source, mirror);
  ports.signal.throwIfAborted();
  const fork = await mergeBase(mirror, head.sha, base.sha);
  if (!fork)
    throw new UserError(`The branch has no commit in common with ${base.branch}, so git cannot merge it.`);
  if (fork === base.sha) return { kind: 'up-to-date' };

  const merge = { base: base.sha, branch: base.branch, conflicts: [] };
  const change = { ...(await treesOfChanges(mirror, [])), merge };
  const { fields, outcome } = await judgePatch(task, ports, { change, dropped: [] });
  const work = { ...(await emptyWork(task, ports, outcome, startedAt)).work, ...fields };
  const merged = await startingPoint(mirror, head.sha, merge);
  if (merged.conflicts.length === 0) return { work, diff: '' };

  const hidden = await outOfReach(mirror, merged, await prepare(task, mirror, { change }));
  if (hidden.length > 0)
    return { kind: 'handed-over', obstacle: 'hidden-conflict', detail: conflictList(hidden) };
  return runTurn(task, ports, { before: work, startedAt });
}

export function mergeOf(
  { mode, source }: Task,
  { change, turns }: Work,
  redactor: Redactor,
): RunReport['merge'] {
  if (!change?.merge && !MODES[mode].mergesBase) return undefined;
  const conflicts = (change?.merge?.conflicts ?? []).map((path) =>
    redactor.redactQuickly(pathText(path as GitPath)),
  );
  return {
    branch: change?.merge?.branch ?? source.base.branch,
    conflicts: excerpt(conflicts),
    isGitsOwn: turns === 0,
  };
}
