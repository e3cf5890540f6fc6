import type { Steering } from '../commands/command.ts';
import type { Intent } from '../intent/intent.ts';
import { isFinished } from '../intent/states.ts';
import * as replies from '../messages/replies.ts';

/** Which of a thread's Intents, oldest first, a comment means. A string is the reply when that is unclear. */
export function targetsOf(
  action: Steering,
  intentId: string | undefined,
  intents: Intent[],
): Intent[] | string {
  if (intentId) {
    const named = intents.filter(({ id }) => id === intentId);
    return named.length > 0 ? named : replies.noSuchRequest(intentId);
  }
  if (intents.length === 0) return replies.nothingTo(action);
  const fitting = intents.filter(({ state }) =>
    action === 'cancel' ? !isFinished(state) : action !== 'retry' && state === 'awaiting_approval',
  );
  // With none that fits, the latest is meant, and the refusal can say what became of it.
  if (fitting.length === 0) return intents.slice(-1);
  return action === 'cancel' || fitting.length === 1 ? fitting : replies.whichRequest(action, fitting);
}
