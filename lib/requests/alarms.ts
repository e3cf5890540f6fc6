import { expireIfDue, msInState, nextTry } from '../intent/lifecycle.ts';
import type { Context } from './context.ts';
import { transact } from './decision.ts';

/** After this, a status that cannot be shown is taken to belong to a repository that is gone. */
const SHOW_FOR_MS = 7 * 24 * 3_600_000;

/** Ends requests that have waited too long, and takes up progress, an archive or a status that is owed. */
export async function attendToAlarms(context: Context): Promise<void> {
  const { store, now } = context;
  for (const id of await store.ledger.idsDueBy(now())) {
    await transact(context, async () => {
      const before = await store.ledger.get(id);
      // Even an unchanged Intent is written, since that sets its next alarm.
      return { updates: [{ before, after: expireIfDue(before, now()), isRevisit: true }] };
    });
  }
}

export async function showStatusLater({ store, now }: Context, intentId: string): Promise<void> {
  const intent = await store.ledger.get(intentId);
  if (msInState(intent, now()) < SHOW_FOR_MS) await store.ledger.remind(intentId, nextTry(intent, now()));
}
