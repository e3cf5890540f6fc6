import { dispatchOperation } from '../../lib/features/fleet/use-cases/dispatch.ts';
import { endOperation, failure } from '../../lib/features/fleet/use-cases/endings.ts';
import type { Processor } from '../../lib/infra/queue/worker.ts';
import type { WorkerContext } from '../context.ts';

/** Starts approved fleet operations: one at a time for a Sprite, in order of approval. */
export function fleetProcessor(context: WorkerContext): Processor<'fleet'> {
  return {
    queue: 'fleet',
    concurrency: 4,
    handle: ({ job }) => dispatchOperation(context, job.intentId),
    giveUp: ({ job }, reason) => endOperation(context, job.intentId, failure('INTERNAL_ERROR', reason)),
  };
}
