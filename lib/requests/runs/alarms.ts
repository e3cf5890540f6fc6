import { threadKey } from '../../domain/intent/intent.ts';
import { expireIfDue, msInState, nextTry } from '../../domain/intent/lifecycle.ts';
import type { Report } from '../../infra/queue/jobs.ts';
import { reviewGroupOf } from '../../infra/queue/review-job.ts';
import type { Context } from '../context.ts';
import { transact } from '../decision.ts';

/** After this, a status or reply that cannot be shown is taken to belong to a repository that is gone. */
const SHOW_FOR_MS = 7 * 24 * 3_600_000;

/** Ends requests that have waited too long, and takes up progress, an archive, a status or a reply that is owed. */
export async function attendToAlarms(context: Context): Promise<void> {
  const { store, now } = context;
  await store.jobGroups.takeUpPostponed(now());
  const faults: unknown[] = [];
  for (const id of await store.intents.idsDueBy(now())) {
    await transact(context, async () => {
      const before = await store.intents.get(id);
      // Even an unchanged Intent is written, since that sets its next alarm.
      return { updates: [{ before, after: expireIfDue(before, now()), isRevisit: true }] };
    }).catch((fault: unknown) => faults.push(fault));
  }
  // Only now, so that one damaged record holds up no other.
  if (faults.length > 0) throw faults[0];
}

/** For a report that GitHub would not take. Only a status, a reply or a check that may be required is worth another try. */
export async function reportLater({ store, now }: Context, report: Report): Promise<void> {
  if (report.kind === 'status') {
    const intent = await store.intents.getOnSubject(report.intentId);
    const owedForMs = msInState(intent, now());
    // The Intent's alarm would not do, since every write of the Intent sets it anew.
    const owed = { group: threadKey(intent.payload.thread), job: report };
    if (owedForMs < SHOW_FOR_MS) await store.jobGroups.postpone(owed, nextTry(owedForMs, now()));
  } else if (report.kind === 'reply' || report.kind === 'independent-review') {
    const { failingSince = now().getTime() } = report;
    const owedForMs = now().getTime() - failingSince;
    const group = report.kind === 'reply' ? threadKey(report.thread) : reviewGroupOf(report);
    const owed = { group, job: { ...report, failingSince } };
    if (owedForMs < SHOW_FOR_MS) await store.jobGroups.postpone(owed, nextTry(owedForMs, now()));
  }
}
