import type { TaskIntent } from '../../lib/domain/intent/intent.ts';
import { withDelivered } from '../../lib/domain/steering/delivery.ts';
import type { Message } from '../../lib/domain/steering/message.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { LeaseLost, type RunJournal } from '../../lib/infra/store/run-journal.ts';
import { type Decision, transact } from '../../lib/requests/decision.ts';
import type { Inbox } from '../../lib/task/pipeline/steer/inbox.ts';
import type { WorkerContext } from '../context.ts';

/** The messages are in the Intent, so a write of it either adds one or closes the inbox, and never both. */
export function inboxFor(context: WorkerContext, intentId: string, journal: RunJournal): Inbox {
  const { store, log, now } = context;
  const current = (): Promise<TaskIntent> => store.intents.getTask(intentId);
  const read = async (): Promise<Message[]> => (await current()).messages ?? [];
  const warn = (err: unknown): undefined => void log.warn({ err }, "Could not keep up with a run's messages");
  return {
    read,
    waitForMore: (count, signal) =>
      store.watcher.waitFor([KEYS.intent(intentId)], signal, () =>
        read().then((messages) => messages.length > count && messages, warn),
      ),
    onDelivered(id) {
      transact(context, async () => {
        const before = await current();
        return changing(before, withDelivered(before, [id], now()));
      }).catch(warn);
    },
    async close(count, delivered) {
      if (!(await journal.isHeld())) throw new LeaseLost();
      const { isClosed } = await transact(context, async () => {
        const before = await current();
        if ((before.messages?.length ?? 0) > count) return { isClosed: false };
        return { ...changing(before, closed(withDelivered(before, delivered, now()))), isClosed: true };
      });
      return isClosed;
    },
  };
}

function closed(intent: TaskIntent): TaskIntent {
  const { state, run } = intent;
  return state === 'running' && run ? { ...intent, run: { ...run, isInboxClosed: true } } : intent;
}

function changing(before: TaskIntent, after: TaskIntent): Decision {
  return after === before ? {} : { updates: [{ before, after }] };
}
