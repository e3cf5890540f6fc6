import type { Outcome } from '../../../domain/outcome/outcome.ts';
import type { Message } from '../../../domain/steering/message.ts';
import { MODES } from '../modes.ts';
import { knowingSecrets } from '../produce/inspect.ts';
import { keepDraft } from '../produce/produce.ts';
import { isCutShort } from '../produce/retry.ts';
import { outcomeOfError, runTurn } from '../produce/turn.ts';
import { type Draft, recallDiff, type Work } from '../progress.ts';
import { Interruption, type Task, type TaskPorts } from '../task.ts';
import { verifyAndRepair } from '../verify/repair.ts';
import { unheardIn } from './inbox.ts';

const UNREAD: Outcome = { kind: 'error', reason: "The agent's files could not be read." };

/**
 * Verifies the work, and gives the agent another turn whenever a message has come that it has not had.
 * The inbox closes only on the last one, so nothing is published against a message that was accepted.
 */
export async function heedAndVerify(task: Task, produced: Work, ports: TaskPorts): Promise<Work> {
  const { inbox } = ports;
  if (!inbox) return verifyAndRepair(task, produced, ports);
  let work = produced;
  for (;;) {
    while (needsTurn(task, work, await inbox.read())) {
      const draft = await takeTurn(task, work, knowingSecrets(ports, work));
      await keepDraft(draft, task, ports);
      work = draft.work;
    }
    work = await verifyAndRepair(task, work, ports);
    const messages = await inbox.read();
    if (!needsTurn(task, work, messages) && (await inbox.close(messages.length, work.heard ?? [])))
      return work;
  }
}

/** After a question the messages go with its answer, and after a cancel or a limit with a retry. */
function needsTurn({ continuation, mode }: Task, work: Work, messages: Message[]): boolean {
  if (work.outcome?.kind === 'needs-input' || isCutShort(work.outcome)) return false;
  const hasNothingToMerge = MODES[mode].mergesBase && !work.change?.merge;
  return !hasNothingToMerge && continuation?.kind !== 'publish' && unheardIn(work, messages).length > 0;
}

/** If the agent cannot finish it, the run ends that way, and what it had done is kept. */
async function takeTurn(task: Task, before: Work, ports: TaskPorts): Promise<Draft> {
  async function stopped(outcome: Outcome): Promise<Draft> {
    return { work: { ...before, outcome }, diff: (await recallDiff(ports.journal)) ?? '' };
  }
  try {
    const draft = await runTurn(task, ports, { before, isForMessages: true, startedAt: before.startedAt });
    if (!('work' in draft)) return await stopped(draft);
    const { work } = draft;
    if (draft.isUnread) return await stopped(work.outcome?.kind === 'error' ? work.outcome : UNREAD);
    const { agentSummary, findings } = before;
    return isCutShort(work.outcome) ? { ...draft, work: { ...work, agentSummary, findings } } : draft;
  } catch (error) {
    if (ports.signal.reason instanceof Interruption) throw ports.signal.reason;
    return stopped(await outcomeOfError(error as Error, ports));
  }
}
