import { actorOf, type Caller } from '../../domain/intent/callers.ts';
import { newIntentId } from '../../domain/intent/ids.ts';
import type { Intent } from '../../domain/intent/intent.ts';
import { propose } from '../../domain/intent/lifecycle.ts';
import type { FreeFormPayload } from '../../domain/intent/payload.ts';
import type { Context } from '../context.ts';
import { transact } from '../decision.ts';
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
