import { awaitsArchive, expireIfDue } from '../intent/lifecycle.ts';
import type { Context } from './context.ts';
import { transact } from './decision.ts';

/** Ends requests that have waited too long, and tries again to archive runs that are not archived. */
export async function attendToAlarms(context: Context): Promise<void> {
  const { store, now } = context;
  for (const id of await store.ledger.idsDueBy(now())) {
    await transact(context, async () => {
      const before = await store.ledger.get(id);
      // Even an unchanged Intent is written, since that sets its next alarm.
      return {
        updates: [{ before, after: expireIfDue(before, now()) }],
        resumes: awaitsArchive(before) ? [before] : [],
      };
    });
  }
}
