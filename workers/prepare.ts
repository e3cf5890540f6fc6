import { threadKey } from '../lib/intent/intent.ts';
import { modeOf, sourceOf } from '../lib/requests/task-of.ts';
import { prepare } from '../lib/task/prepare.ts';
import { mirrorFor, type WorkerContext } from './context.ts';
import type { Processor } from './lane-worker.ts';

/** Checks the code out while a request waits for approval. The run does not depend on it. */
export function prepareProcessor(context: WorkerContext): Processor<'prepare'> {
  async function warmUp(intentId: string): Promise<void> {
    const intent = await context.store.ledger.getTask(intentId);
    if (intent.state !== 'awaiting_approval') return;
    const { mirror } = await mirrorFor(context, intent);
    await context.site.sprites.warm(threadKey(intent.payload.thread), async (workspace) => {
      await workspace.checkOut(
        (await prepare({ source: sourceOf(intent), mode: modeOf(intent), runId: '' }, mirror)).checkout,
      );
    });
  }

  return {
    queue: 'prepare',
    concurrency: 1,
    handle: ({ job }) =>
      warmUp(job.intentId).catch((err: unknown) =>
        context.log.warn({ err, ...job }, 'Could not prepare a checkout'),
      ),
  };
}
