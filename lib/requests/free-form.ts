import { actorOf, type Caller } from '../intent/callers.ts';
import { newIntentId } from '../intent/ids.ts';
import type { Intent } from '../intent/intent.ts';
import { propose } from '../intent/lifecycle.ts';
import type { FreeFormPayload } from '../intent/payload.ts';
import type { Context } from './context.ts';
import { transact } from './decision.ts';
import { refuseSecrets } from './no-secrets.ts';

/** Puts something that the caller means to do before the gate. */
export async function proposeFreeForm(
  context: Context,
  caller: Caller,
  payload: FreeFormPayload,
): Promise<Intent> {
  await refuseSecrets(context.redactor, 'body', payload, 'Give its name instead.');
  const cause = {
    ...actorOf({ ...caller, onBehalfOf: `${payload.source.type}:${payload.source.id}` }),
    reason: 'API call',
    at: context.now(),
  };
  const after = propose(newIntentId(), payload, cause);
  await transact(context, async () => ({ updates: [{ after }] }));
  return after;
}
