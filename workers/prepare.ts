import { chooseWarm } from '../lib/features/fleet/placement.ts';
import { wantOf } from '../lib/features/fleet/use-cases/sprite-of-run.ts';
import { importGlobalSkills } from '../lib/features/skills/use-cases/global-skills.ts';
import { listTree } from '../lib/infra/git/trees.ts';
import type { Processor } from '../lib/infra/queue/worker.ts';
import { taskOf } from '../lib/requests/runs/task-of.ts';
import { prepareCheckout } from '../lib/task/pipeline/prepare/prepared-checkout.ts';
import { mirrorFor, type WorkerContext } from './context.ts';

/** Checks the code out while a request waits for approval. The run does not depend on it. */
export function prepareProcessor(context: WorkerContext): Processor<'prepare'> {
  const { store, resources, draining } = context;

  async function warmUp(intentId: string): Promise<void> {
    const intent = await store.intents.getTask(intentId);
    const want = wantOf(intent);
    const needsNoCheckout = intent.payload.eval ?? intent.payload.tried;
    if (intent.state !== 'awaiting_approval' || needsNoCheckout || want.sprite || draining.aborted) return;
    // A checkout here would draw the run away from a Sprite elsewhere that has the setup too.
    const { workers, sprites } = await store.workerRegistry.census();
    const warmOn = workers.map(({ id }) => id).filter((id) => chooseWarm(want, sprites, id));
    if (
      (warmOn.length > 0 && !warmOn.includes(resources.workerId)) ||
      (await resources.reconciler.isDiskShort())
    )
      return;
    await resources.mirrors.keeping(want.repository.id, async () => {
      const { mirror } = await mirrorFor(context, intent);
      const globalSkills = await importGlobalSkills(context, intent.payload.globalSkills, mirror);
      const task = taskOf(intent, { id: '', leg: 1, isPublishing: false }, undefined);
      const preparedCheckout = await prepareCheckout(
        { ...task, source: { ...task.source, globalSkills } },
        mirror,
      );
      const tags = await mirror.tags();
      // The mirror remembers this, and the run looks for submodules in it.
      await listTree(mirror, preparedCheckout.prepared.checkout.commit);
      // By now the run may have taken a Sprite, and a second would be no use.
      if ((await store.intents.get(intentId)).state === 'awaiting_approval')
        await resources.sprites.prepare(want, { ...preparedCheckout, tags });
    });
  }

  return {
    queue: 'prepare',
    concurrency: 1,
    handle: ({ job }) =>
      warmUp(job.intentId).catch((err: unknown) =>
        context.log.warn({ err, intent: job.intentId }, 'Could not prepare a checkout'),
      ),
  };
}
