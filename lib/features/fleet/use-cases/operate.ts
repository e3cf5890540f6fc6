import { actorOf, type Caller } from '../../../domain/intent/callers.ts';
import { newIntentId } from '../../../domain/intent/ids.ts';
import type { Intent } from '../../../domain/intent/intent.ts';
import { propose } from '../../../domain/intent/lifecycle.ts';
import type { Operation } from '../../../domain/intent/payload.ts';
import { Refusal } from '../../../domain/intent/refusal.ts';
import { isUnderWay } from '../../../domain/intent/states.ts';
import { KEYS } from '../../../infra/redis/keys.ts';
import type { Context } from '../../../requests/context.ts';
import { refuseSecrets } from '../../../requests/create/no-secrets.ts';
import { type Decision, transact } from '../../../requests/decision.ts';
import { planFor } from './dispatch.ts';
import { refusalIn } from './endings.ts';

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

/**
 * Makes an Intent of a fleet operation. Once it is approved, the `fleet` queue has it.
 * `along` is asked again when one of its guards fails, and can throw to call the request off.
 */
export async function requestOperation(
  context: Pick<Context, 'store' | 'now' | 'redactor'>,
  caller: Caller,
  operation: Operation,
  along?: (intent: Intent) => Promise<Decision['along']>,
): Promise<Intent> {
  if ('tags' in operation) await refuseSecrets(context.redactor, 'tags', operation.tags);
  if ('command' in operation)
    await refuseSecrets(context.redactor, 'command', operation.command, 'Pass it on stdin.');
  const cause = { ...actorOf(caller), reason: 'API call', at: context.now() };
  const after = propose(newIntentId(), { type: 'fleet', operation: await pinned(context, operation) }, cause);
  await transact(context, async () => ({
    updates: [{ after }],
    along: await along?.(after),
  }));
  return after;
}

/** Ties an operation to the Sprite that has the name now. */
async function pinned({ store }: Pick<Context, 'store'>, operation: Operation): Promise<Operation> {
  if (!('sprite' in operation) || operation.name === 'create') return operation;
  return {
    ...operation,
    spriteStartedAt: (await store.workerRegistry.read(operation.sprite)).sprite?.startedAt,
  };
}

/** The Intent once it has ended or needs a person, or as it stands when the time is up. */
export async function settled(
  { store }: Pick<Context, 'store'>,
  id: string,
  waitMs: number,
): Promise<Intent> {
  const isSettled = async (): Promise<boolean> => !isUnderWay((await store.intents.get(id)).state);
  await store.watcher.waitFor([KEYS.intent(id)], AbortSignal.timeout(waitMs), isSettled);
  return store.intents.get(id);
}
