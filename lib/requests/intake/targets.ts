import type { Steering } from '../../domain/commands/command.ts';
import { isTask, type SubjectIntent } from '../../domain/intent/intent.ts';
import { byLastChange } from '../../domain/intent/lifecycle.ts';
import { isFinished } from '../../domain/intent/states.ts';
import * as replies from '../../domain/messages/replies.ts';

export type Action = Steering | 'answer';

const FITS: Record<Action, (intent: SubjectIntent) => boolean> = {
  approve: ({ state }) => state === 'awaiting_approval',
  reject: ({ state }) => state === 'awaiting_approval',
  answer: ({ state }) => state === 'waiting_for_input',
  cancel: (intent) => isTask(intent) && !isFinished(intent.state),
  retry: () => false,
};

/** Which of a thread's Intents, oldest first, a comment means. A string is the reply when that is unclear. */
export function targetsOf(
  action: Action,
  intentId: string | undefined,
  intents: SubjectIntent[],
): SubjectIntent[] | string {
  if (intentId) {
    const named = intents.filter(({ id }) => id === intentId);
    return named.length > 0 ? named : replies.noSuchRequest(intentId);
  }
  if (intents.length === 0) return replies.nothingTo(action);
  const fitting = intents.filter(FITS[action]);
  // With none that fits, the one that changed last is meant, and the refusal can say what became of it.
  if (!fitting[0]) return byLastChange(intents.filter(isTask)).slice(-1);
  if (action !== 'cancel' && fitting.length > 1) return replies.whichRequest(action, fitting);
  // A late or doubled approval of the task must not pass for one of its patch.
  return action === 'approve' && !isTask(fitting[0]) ? replies.nameThePatch(fitting[0].id) : fitting;
}
