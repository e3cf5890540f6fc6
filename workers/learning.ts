import { harvestMerge } from '../lib/features/eval/use-cases/harvest-merge.ts';
import { learnFrom } from '../lib/features/skills/use-cases/learn.ts';
import type { Processor } from '../lib/infra/queue/worker.ts';
import { Interruption } from '../lib/task/pipeline/task.ts';
import type { WorkerContext } from './context.ts';

/** Takes note of finished runs and merged pull requests, off every task's path. */
export function learningProcessor(context: WorkerContext): Processor<'learning'> {
  const { store, resources, log, stopping } = context;
  return {
    queue: 'learning',
    concurrency: 2,
    async handle({ job }): Promise<void> {
      if (job.kind === 'capture') {
        for (const problem of await learnFrom(context, await store.intents.getTask(job.intentId)))
          log.warn({ intent: job.intentId, problem }, 'A skill could not be proposed for the archive');
        return;
      }
      const result = await harvestMerge(context, job.thread, {
        dependencyManager: resources.dependencyManager,
        signal: stopping,
      }).catch((error: unknown) => {
        throw stopping.aborted ? new Interruption('The worker is stopping') : error;
      });
      if (result) log.info({ thread: job.thread, result }, 'Looked at a merged pull request');
    },
  };
}
