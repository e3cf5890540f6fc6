import { threadKey } from '../../domain/intent/intent.ts';
import { expireIfDue, msInState, nextTry } from '../../domain/intent/lifecycle.ts';
import type { ParseContext } from '../../infra/queue/dead-letters.ts';
import { type Report, reviewGroupOf } from '../../infra/queue/jobs.ts';
import type { Context } from '../context.ts';
import { transact } from '../decision.ts';

/** After this, a status or reply that cannot be shown is taken to belong to a repository that is gone. */
const SHOW_FOR_MS = 7 * 24 * 3_600_000;

/** Ends requests that have waited too long, and queues the progress updates, archives and reports that are due. */
export async function fireDueTimers(context: Pick<Context, 'store'> & ParseContext): Promise<void> {
  const { store, now } = context;
  const errors: unknown[] = [];
  for (const id of await store.timers.takeDue(context)) {
    await transact(context, async () => {
      const before = await store.intents.get(id);
      // Even an unchanged Intent is written, since that sets its next timer.
      return { updates: [{ before, after: expireIfDue(before, now()), isRevisit: true }] };
    }).catch((error: unknown) => errors.push(error));
  }
  // Only now, so that one damaged record holds up no other.
  if (errors.length > 0) throw errors[0];
}

/** For a report that GitHub would not take. Only a status, a reply or a check that may be required is worth another try. */
export async function reportLater({ store, now }: Context, report: Report): Promise<void> {
  async function postpone(group: string, job: Report, ageMs: number): Promise<void> {
    if (ageMs < SHOW_FOR_MS) await store.timers.postpone({ group, job }, nextTry(ageMs, now()));
  }

  if (report.kind === 'status') {
    const intent = await store.intents.getOnSubject(report.intentId);
    // The Intent's own timer would not do, since every write of the Intent resets it.
    await postpone(threadKey(intent.payload.thread), report, msInState(intent, now()));
  } else if (report.kind === 'reply' || report.kind === 'independent-review') {
    const { failingSince = now().getTime() } = report;
    const group = report.kind === 'reply' ? threadKey(report.thread) : reviewGroupOf(report);
    await postpone(group, { ...report, failingSince }, now().getTime() - failingSince);
  }
}
