import { isTask, type Run } from '../lib/domain/intent/intent.ts';
import { retireDeadWorkers } from '../lib/features/fleet/use-cases/reconcile.ts';
import { removeDeadListeners } from '../lib/infra/proxy/listen.ts';
import { fireDueTimers } from '../lib/requests/runs/timers.ts';
import { repeat } from '../lib/util/repeat.ts';
import type { WorkerContext } from './context.ts';
import type { Operations } from './fleet/operations.ts';

const TIMERS_EVERY_MS = 2000;
const TIDY_EVERY_MS = 3_600_000;
const RECONCILE_EVERY_MS = 5000;

/**
 * Background work, which every worker repeats by itself and not through a queue: the sweep makes up for
 * lost signals, so it cannot depend on one, and each worker has its own mirrors and Sprites.
 */
export function startUpkeep(context: WorkerContext, operations: Operations): { close(): Promise<unknown> } {
  const { store, resources, settings, log, stopping: until } = context;
  const reconcileMs = Math.min(RECONCILE_EVERY_MS, settings.leaseMs / 2, settings.sprites.idleMs);
  const reconciling = { log, until, everyMs: reconcileMs, backsOff: true };
  const loops = [
    repeat({ log, until, everyMs: settings.leaseMs }, () => store.jobGroups.sweep()),
    repeat({ log, until, everyMs: TIMERS_EVERY_MS }, () => fireDueTimers(context)),
    repeat({ log, until, everyMs: TIDY_EVERY_MS }, () => resources.mirrors.tidy()),
    repeat({ log, until, everyMs: TIDY_EVERY_MS }, removeDeadListeners),
    repeat(reconciling, () => resources.reconciler.reconcile()),
    repeat(reconciling, () => resources.unsaved.sweep((intentId) => runOf(context, intentId))),
    repeat(reconciling, () => retireDeadWorkers(context)),
    repeat(reconciling, () => operations.resume()),
  ];
  return { close: () => Promise.all(loops) };
}

async function runOf({ store }: WorkerContext, intentId: string): Promise<Run | undefined> {
  const intent = await store.intents.find(intentId);
  return intent && isTask(intent) ? intent.run : undefined;
}
