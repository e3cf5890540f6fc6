import type { WorkerMessage } from '../../lib/features/fleet/records/inboxes.ts';
import { endOperation, failure } from '../../lib/features/fleet/use-cases/endings.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import type { WorkerContext } from '../context.ts';
import type { RunDispatcher } from '../runs/dispatcher.ts';
import type { Operations } from './operations.ts';

/** Handles this worker's messages. Nothing here waits for the work itself. */
export function startInbox(
  context: WorkerContext,
  { operations, runs }: { operations: Operations; runs: RunDispatcher },
): { close(): Promise<unknown> } {
  const { store, resources, log, stopping } = context;

  async function handle(message: WorkerMessage): Promise<void> {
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

  async function receive(): Promise<void> {
    for (const message of await store.workerRegistry.inboxes.take(context, resources.workerId))
      await handle(message).catch((err: unknown) =>
        log.error({ err, kind: message.kind }, 'A message to this worker could not be handled'),
      );
  }

  const reading = store.watcher.waitFor([KEYS.inbox(resources.workerId)], stopping, () =>
    receive().catch((err: unknown) => log.warn({ err }, "Could not read this worker's inbox")),
  );
  return { close: () => reading };
}
