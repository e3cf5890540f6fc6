import { hasHints } from '../../../domain/commands/setup-hints.ts';
import type { Outcome } from '../../../domain/outcome/outcome.ts';
import { flawIn } from '../../../domain/outcome/trials.ts';
import { UserError } from '../../../util/user-error.ts';
import { checkHead } from '../../tree-check/check-head.ts';
import { isSetup, MODES } from '../modes.ts';
import { type Draft, recallDiff, type Work } from '../progress.ts';
import { trialsSoFar } from '../setup/trials.ts';
import type { Task, TaskPorts } from '../task.ts';
import { answersSoFar } from './agent-session.ts';
import { emptyWork } from './collect.ts';
import { carriedOn, restoreWork, saveDraft } from './drafts.ts';
import { inherited, requireSameBase } from './retry.ts';
import { outcomeOfError, runTurn } from './turn.ts';
import { undoWork } from './undo.ts';
import { updateWork } from './update.ts';

/** Gets the work that is to be published, as a rule from an agent, and saves it. */
export async function produce(task: Task, ports: TaskPorts): Promise<Work> {
  const saved = await restoreWork(ports.journal, ports.mirror);
  if (saved) return saved;
  const startedAt = task.startedAt ?? Date.now();
  const draft = await attempt(task, ports, startedAt).catch(async (error: Error) =>
    unstarted(task, ports, await outcomeOfError(error, ports), startedAt),
  );
  await keepDraft(draft, task, ports);
  return draft.work;
}

export async function keepDraft(draft: Draft, task: Task, ports: TaskPorts): Promise<void> {
  const { conversation } = draft;
  await saveDraft(ports.journal, draft, ports.mirror);
  await ports.unsaved?.end();
  if (conversation) await ports.memory?.keep({ conversation, headSha: task.source.head.sha });
}

async function attempt(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { signal, earlier } = ports;
  const before = await earlierWork(task, ports);
  if (before && task.leg === 1) await requireSameBase(task, before, ports.mirror);
  const soFar = before && carriedOn(before, startedAt);
  const trials = isSetup(task) && (await trialsSoFar(task, ports));
  if (trials && !flawIn(trials.present) && !earlier && !hasHints(task.input.instructions))
    return emptyWork(task, ports, { kind: 'already-verified' }, startedAt);
  const onlyPublishes = task.continuation?.kind === 'publish';
  if (MODES[task.mode].agent && !onlyPublishes) {
    // The approval said that it would not start over.
    if (earlier && !before && task.leg === 1)
      throw new UserError('The edits of the earlier run have expired, so another retry starts over.');
    const hasAgentsMerge = before?.change?.merge && before.turns > 0;
    const left =
      MODES[task.mode].mergesBase && !hasAgentsMerge
        ? await updateWork(task, ports, startedAt)
        : await runTurn(task, ports, { before, startedAt: soFar?.startedAt ?? startedAt });
    return 'work' in left ? left : unstarted(task, ports, left, startedAt);
  }
  // `produce` tells a cancel from a stop.
  signal.throwIfAborted();
  if (onlyPublishes) {
    if (!earlier || !soFar) throw new UserError('The saved patch has expired.');
    return { work: soFar, diff: (await recallDiff(earlier)) ?? '' };
  }
  if (task.mode === 'check') return checkHead(task, ports, startedAt);
  return task.mode === 'undo'
    ? undoWork(task, ports, startedAt)
    : emptyWork(task, ports, undefined, startedAt);
}

/** A segment in which no agent got to work still hands over what the last one left. */
async function unstarted(task: Task, ports: TaskPorts, outcome: Outcome, startedAt: number): Promise<Draft> {
  const { earlier } = ports;
  const before = await earlierWork(task, ports);
  if (!earlier || !before) return emptyWork(task, ports, outcome, startedAt);
  const work = { ...carriedOn(before, startedAt), answers: answersSoFar(task, before), outcome };
  return { work, diff: (await recallDiff(earlier)) ?? '' };
}

async function earlierWork({ leg, continuation }: Task, ports: TaskPorts): Promise<Work | undefined> {
  const work = ports.earlier && (await restoreWork(ports.earlier, ports.mirror));
  return work && leg === 1 && continuation?.kind === 'work-on' ? inherited(work) : work;
}
