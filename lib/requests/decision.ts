import { type Denial, factOfDenial, factsOfUpdate } from '../intent/audit.ts';
import { type Intent, type Thread, threadKey } from '../intent/intent.ts';
import { alarmOf, awaitsArchive } from '../intent/lifecycle.ts';
import type { OwedJob, Report } from '../store/jobs.ts';
import type { Turn } from '../store/lanes.ts';
import type { LedgerWrite } from '../store/ledger.ts';
import type { Context } from './context.ts';

export interface Update {
  before?: Intent;
  after: Intent;
  /** Queues again whatever the Intent still owes. */
  isRevisit?: boolean;
}

/** Everything that follows from one event. It is stored whole or not at all. */
export interface Decision {
  updates?: Update[];
  denials?: Denial[];
  /** Status comments and check runs need no mention: they follow from the updates. */
  reports?: Extract<Report, { thread: Thread }>[];
  ownCommit?: LedgerWrite['ownCommit'];
}

/**
 * Stores a decision, and decides anew if an Intent changed meanwhile. With `finishes`, the job that
 * caused it ends in the same write, so no event takes effect twice.
 */
export async function transact<T extends Decision>(
  { store, now }: Context,
  decide: () => Promise<T>,
  finishes?: Turn,
): Promise<T> {
  for (;;) {
    const decision = await decide();
    if ((await store.ledger.write({ ...writeFor(decision, now()), finishes })) !== 'stale') return decision;
  }
}

function writeFor({ updates = [], denials = [], reports = [], ownCommit }: Decision, now: Date): LedgerWrite {
  return {
    intents: updates.map(({ after }) => ({ intent: after, alarm: alarmOf(after, now) })),
    audit: [
      ...updates.flatMap(({ before, after }) => factsOfUpdate(before, after, now)),
      ...denials.map((denial) => factOfDenial(denial, now)),
    ],
    jobs: [
      ...reports.map((job): OwedJob => ({ queue: 'reports', lane: threadKey(job.thread), job })),
      ...updates.flatMap(jobsOwedBy),
    ],
    ownCommit,
  };
}

function jobsOwedBy({ before, after, isRevisit = false }: Update): OwedJob[] {
  const lane = threadKey(after.payload.thread);
  const job = { intentId: after.id };
  const entered = after.state === before?.state ? undefined : after.state;
  const face = (intent?: Intent): string =>
    JSON.stringify([intent?.state, intent?.payload.headSha, intent?.run?.report]);
  const jobs: (OwedJob | false)[] = [
    (isRevisit || face(before) !== face(after)) && {
      queue: 'reports',
      lane,
      job: { kind: 'status', ...job },
    },
    entered === 'awaiting_approval' && { queue: 'prepare', lane, job },
    (entered === 'approved' || (isRevisit && awaitsArchive(after))) && { queue: 'runs', lane, job },
  ];
  return jobs.filter((owed) => owed !== false);
}
