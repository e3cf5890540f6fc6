import type { WorkerMessage } from '../../lib/features/fleet/records/inboxes.ts';
import { endOperation, failure } from '../../lib/features/fleet/use-cases/endings.ts';
import { repeat } from '../../lib/util/repeat.ts';
import type { WorkerContext } from '../context.ts';
import type { RunDispatcher } from '../runs/dispatcher.ts';
import type { Operations } from './operations.ts';

const POLL_MS = 100;

/** Takes in what only this worker can do. Nothing here waits for the work itself. */
export function startInbox(
  context: WorkerContext,
  { operations, runs }: { operations: Operations; runs: RunDispatcher },
): { close(): Promise<void> } {
  const { store, resources, log, stopping } = context;

  async function open(message: WorkerMessage): Promise<void> {
    if (message.kind === 'lane') return runs.accept(message);
    if (message.kind === 'operation') {
      const { intentId } = message;
      return operations.begin(intentId).catch((err: unknown) => {
        log.error({ err, intent: intentId }, 'An operation could not begin');
        return endOperation(context, intentId, failure('INTERNAL_ERROR', 'Its worker could not begin it.'));
      });
    }
    resources.reconciler
      .reconcile({ isAsked: true })
      .catch((err: unknown) => log.warn({ err }, 'Could not reconcile the Sprites'));
  }

  const reading = repeat({ log, until: stopping, everyMs: POLL_MS, backsOff: true }, async () => {
    for (const message of await store.workerRegistry.inboxes.take(context, resources.workerId))
      await open(message).catch((err: unknown) =>
        log.error({ err, kind: message.kind }, 'A letter was lost'),
      );
  });
  return { close: () => reading };
}
