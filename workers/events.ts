import type { Processor } from '../lib/infra/queue/worker.ts';
import { transact } from '../lib/requests/decision.ts';
import { apologise, decideEvent } from '../lib/requests/intake/events.ts';
import type { WorkerContext } from './context.ts';

/** Turns stored webhooks into Intents, transitions and replies. */
export function eventsProcessor(context: WorkerContext): Processor<'events'> {
  return {
    queue: 'events',
    concurrency: 8,
    async handle(claimed): Promise<void> {
      await transact(context, () => decideEvent(context, claimed.job), claimed);
    },
    async giveUp(claimed, reason): Promise<void> {
      await transact(context, () => apologise(context, claimed.job, reason), claimed);
    },
  };
}
