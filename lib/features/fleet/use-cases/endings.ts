import { z } from 'zod';
import { type FleetIntent, type Intent, isOperation, LATHE } from '../../../domain/intent/intent.ts';
import { move } from '../../../domain/intent/lifecycle.ts';
import { REFUSAL_CODES, Refusal, type RefusalCode } from '../../../domain/intent/refusal.ts';
import { isFinished } from '../../../domain/intent/states.ts';
import type { Context } from '../../../requests/context.ts';
import { transact } from '../../../requests/decision.ts';

/** How a fleet operation ended. */
export type Ending =
  | { state: 'completed'; output: Record<string, unknown> }
  | { state: 'failed' | 'canceled'; error: string; code: RefusalCode };

const Coded = z.object({ code: z.enum(REFUSAL_CODES) });

export function failure(code: RefusalCode, error: string): Ending {
  return { state: 'failed', code, error };
}

export async function getOperation({ store }: Pick<Context, 'store'>, id: string): Promise<FleetIntent> {
  const intent = await store.intents.get(id);
  if (!isOperation(intent)) throw new Error(`${id} is not a fleet operation`);
  return intent;
}

export function started(intent: FleetIntent, at: Date): FleetIntent {
  return move(intent, 'running', { actor: LATHE, reason: 'a worker took it up', at });
}

export function ended(intent: FleetIntent, ending: Ending, at: Date): FleetIntent {
  const running = intent.state === 'approved' && ending.state !== 'canceled' ? started(intent, at) : intent;
  const isDone = ending.state === 'completed';
  const reason = isDone ? 'done' : (ending.error.split('\n')[0] ?? '');
  const result = isDone ? { output: ending.output } : { error: ending.error, output: { code: ending.code } };
  return { ...move(running, ending.state, { actor: LATHE, reason, at }), result };
}

/** An operation that has ended already stays as it is. Either way its session, if it has one, is closed. */
export async function endOperation(
  context: Pick<Context, 'store' | 'now'>,
  id: string,
  ending: Ending,
): Promise<void> {
  const { store, now } = context;
  const { state, payload } = await getOperation(context, id);
  // First, so that a crash in between leaves the assignment, by which this is done again.
  if (payload.operation.name === 'exec' && ending.state !== 'completed') {
    const error = state === 'canceled' ? 'Its Intent was canceled.' : ending.error;
    await store.sessions.close(payload.operation.sessionId, { error });
  }
  await transact(context, async () => {
    const before = await getOperation(context, id);
    return {
      updates: isFinished(before.state) ? [] : [{ before, after: ended(before, ending, now()) }],
      along: { commands: store.workerRegistry.inboxes.commandsToUnassign(id) },
    };
  });
}

/** What to tell the caller of an operation that a worker could not carry out. */
export function refusalIn({ result }: Intent): Refusal | undefined {
  if (result?.error === undefined) return undefined;
  return new Refusal(Coded.safeParse(result.output).data?.code ?? 'INTERNAL_ERROR', result.error);
}
