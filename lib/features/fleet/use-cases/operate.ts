import { actorOf, type Caller } from '../../../domain/intent/callers.ts';
import { newIntentId } from '../../../domain/intent/ids.ts';
import type { Intent } from '../../../domain/intent/intent.ts';
import { propose } from '../../../domain/intent/lifecycle.ts';
import type { Operation } from '../../../domain/intent/payload.ts';
import { isUnderWay } from '../../../domain/intent/states.ts';
import { KEYS } from '../../../infra/redis/keys.ts';
import type { Context } from '../../../requests/context.ts';
import { refuseSecrets } from '../../../requests/create/no-secrets.ts';
import { type Decision, transact } from '../../../requests/decision.ts';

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
