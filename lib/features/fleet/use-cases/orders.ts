import type { Caller } from '../../../domain/intent/callers.ts';
import type { Intent } from '../../../domain/intent/intent.ts';
import type { Operation } from '../../../domain/intent/payload.ts';
import { Refusal } from '../../../domain/intent/refusal.ts';
import type { Context } from '../../../requests/context.ts';
import { planFor } from './dispatch.ts';
import { refusalIn } from './endings.ts';
import { requestOperation, settled } from './operate.ts';

/**
 * Requests an operation and waits so long for its end. What is bound to fail is refused without an
 * Intent, and a failure within the wait is thrown too.
 */
export async function submitOperation(
  context: Pick<Context, 'store' | 'now' | 'redactor'>,
  caller: Caller,
  operation: Operation,
  waitMs: number,
): Promise<Intent> {
  const plan = 'sprite' in operation ? (await planFor(context, operation)).plan : undefined;
  // A deletion is judged once it is approved, by when a task may have ended.
  const isLater = operation.name === 'delete';
  if (plan instanceof Refusal && plan.code === 'SPRITE_NOT_FOUND') throw plan;
  if (!isLater) await requireWorker(context);
  if (!isLater && plan instanceof Refusal) throw plan;
  const { id } = await requestOperation(context, caller, operation);
  const intent = await settled(context, id, waitMs);
  const refusal = refusalIn(intent);
  if (refusal) throw refusal;
  return intent;
}

export async function requireWorker({ store }: Pick<Context, 'store'>): Promise<void> {
  if ((await store.workerRegistry.liveWorkers()).length === 0)
    throw new Refusal('UNAVAILABLE', 'No worker is running.');
}
