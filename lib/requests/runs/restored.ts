import { moveByLathe } from '../../domain/intent/lifecycle.ts';
import { isUnderWay } from '../../domain/intent/states.ts';
import { RESTORED } from '../../domain/messages/status.ts';
import { JOBS } from '../../infra/queue/jobs.ts';
import { KEYS } from '../../infra/redis/keys.ts';
import { UserError } from '../../util/user-error.ts';
import type { Context } from '../context.ts';
import { transact } from '../decision.ts';
import type { Store } from '../store.ts';

/** Why a backup may not replace what is in this store, if it may not. */
export async function objectionToRestore({ redis, workerRegistry }: Store): Promise<string | undefined> {
  if ((await workerRegistry.liveWorkers()).length > 0) return 'a Lathe is running on it. Stop that first';
  if (await redis.exists(KEYS.restoring)) return undefined;
  const hasRecords = await redis.exists(KEYS.audit, ...Object.keys(JOBS).map(KEYS.busyGroups));
  return hasRecords
    ? 'it has records of its own, which would be lost. Choose a new LATHE_DATA_DIR or an empty Redis'
    : undefined;
}

/** A half-restored store still has the work that the restore was to cancel. */
export async function refuseHalfRestored({ redis }: Store): Promise<void> {
  if (await redis.exists(KEYS.restoring))
    throw new UserError('A restore to this Redis has not finished. Run `lathe restore` again.');
}

/** The Lathe that was backed up may have gone on with these, and they must not be done twice. Gives how many. */
export async function cancelWorkUnderWay(context: Pick<Context, 'store' | 'now'>): Promise<number> {
  const { intentIndex, intents } = context.store;
  const counts = await intentIndex.countByState();
  for (const state of ['approved', 'running'] as const) {
    const { ids } = await intentIndex.search({
      collection: 'intents',
      facets: { state },
      limit: counts[state],
    });
    for (const id of ids) {
      await transact(context, async () => {
        const before = await intents.get(id);
        // A task and the request to publish its patch end together.
        if (!isUnderWay(before.state)) return {};
        return { updates: [{ before, after: moveByLathe(before, 'canceled', RESTORED, context.now()) }] };
      });
    }
  }
  return counts.approved + counts.running;
}
