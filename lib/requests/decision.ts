import { isLearning, proposesPolicy } from '../domain/commands/table.ts';
import { type Denial, factOfDenial, factsOfUpdate } from '../domain/intent/audit.ts';
import {
  hasSubject,
  type Intent,
  isOperation,
  isTask,
  type SubjectIntent,
  type Thread,
  taskIdOf,
  threadKey,
} from '../domain/intent/intent.ts';
import { awaitsArchive, timerOf } from '../domain/intent/lifecycle.ts';
import { gateAfter, taskAfter } from '../domain/intent/patch-approval.ts';
import type { ClaimedJob } from '../infra/queue/job-groups.ts';
import { LATER, type NewJob, type Report } from '../infra/queue/jobs.ts';
import type { InputFiles } from '../infra/store/attachments.ts';
import type { IntentWrite } from '../infra/store/intent-store.ts';
import type { Fate } from '../infra/store/stats.ts';
import type { Context } from './context.ts';
import { deliveryReports } from './reporting/deliveries.ts';
import { hasLesson } from './runs/task-of.ts';

type Writing = Pick<Context, 'store' | 'now'>;

/** One Intent's change. A new Intent has no `before`. */
export interface Update {
  before?: Intent;
  after: Intent;
  /** Queues again whatever is still to be done for the Intent. */
  isRevisit?: boolean;
  /** Of a new task. */
  attachments?: InputFiles & { waitHours: number };
}

/** Everything that follows from one event. It is stored whole or not at all. */
export interface Decision {
  updates?: Update[];
  denials?: Denial[];
  /** Status comments and check runs need no mention: they follow from the updates. */
  reports?: Extract<Report, { thread: Thread }>[];
  /** Those that follow from no update. */
  jobs?: NewJob[];
  ownCommit?: IntentWrite['ownCommit'];
  /** What became of a pull request, for the statistics. */
  fate?: { pull: Thread; is: Fate };
  /** The part of a repository's learning backlog that is dealt with. */
  backlog?: { repositoryId: number; takenBy: 'learn' | 'curate' };
  /** Records of the fleet or of a call that must change in the same write, and their guards. */
  along?: IntentWrite['along'];
}

/**
 * Stores a decision, and decides anew if an Intent changed meanwhile. With `finishes`, the job that
 * caused it ends in the same write, so no event takes effect twice.
 */
export async function transact<T extends Decision>(
  context: Writing,
  decide: () => Promise<T>,
  finishes?: ClaimedJob,
): Promise<T> {
  for (;;) {
    const decision = await decide();
    const updates = await withCompanions(context, decision.updates ?? []);
    await writeAhead(context, decision);
    const write = { ...writeFor(context, { ...decision, updates }), finishes };
    if ((await context.store.intents.write(write)) !== 'stale') return decision;
  }
}

export function combined(decisions: Decision[]): Decision {
  return {
    updates: decisions.flatMap(({ updates = [] }) => updates),
    denials: decisions.flatMap(({ denials = [] }) => denials),
    reports: decisions.flatMap(({ reports = [] }) => reports),
  };
}

/** What GitHub shows of an Intent, apart from progress. */
export function displayedStateOf({ log, payload, run }: SubjectIntent): string {
  return JSON.stringify([log.length, payload.headSha, run?.report]);
}

/** A task and the request to publish its patch end together, whichever of them an event names. */
async function withCompanions({ store }: Pick<Context, 'store'>, updates: Update[]): Promise<Update[]> {
  const all = [...updates];
  for (const { before, after } of updates) {
    if (!hasSubject(after)) continue;
    const id = isTask(after) ? before?.run?.gateId : taskIdOf(after);
    if (!id || all.some((update) => update.after.id === id)) continue;
    const companion = await store.intents.getOnSubject(id);
    const followed = isTask(after) ? gateAfter(after, companion) : taskAfter(after, companion);
    if (followed !== companion) all.push({ before: companion, after: followed });
  }
  return all;
}

/** What cannot join the atomic write goes before it. Each is safe to repeat, and harmless if the write fails. */
async function writeAhead({ store, now }: Writing, { updates = [], fate }: Decision): Promise<void> {
  if (fate) await store.stats.noteFate(fate.pull, fate.is, now());
  for (const { before, after, attachments } of updates) {
    if (attachments) await store.attachments.keepInput(after.id, attachments, attachments.waitHours);
    const waitsAgain =
      after.state !== before?.state && ['waiting_for_input', 'blocked'].includes(after.state);
    if (waitsAgain && isTask(after))
      await store.attachments.keepInputLonger(after.id, after.payload.policy.approval.expires_hours);
  }
}

function writeFor(context: Writing, decision: Decision): IntentWrite {
  const { updates = [], denials = [], reports = [], jobs = [], ownCommit, backlog, along } = decision;
  const cleared = backlog ? context.store.lessons.commandsToClear(backlog.repositoryId, backlog.takenBy) : [];
  const now = context.now();
  return {
    intents: updates.map(({ before, after }) => ({ before, intent: after, timer: timerOf(after, now) })),
    audit: [
      ...updates.flatMap(({ before, after }) => factsOfUpdate(before, after, now)),
      ...denials.map((denial) => factOfDenial(denial, now)),
    ],
    jobs: [
      ...reports.map((job): NewJob => ({ queue: 'reports', group: threadKey(job.thread), job })),
      ...updates.flatMap(jobsFor),
      ...jobs,
    ],
    ownCommit,
    along: { ...along, commands: [...(along?.commands ?? []), ...cleared] },
  };
}

/** Learning holds up no task on its thread, and each repository's proposals are made one set at a time. */
export function runGroupOf({ payload: { thread, command } }: SubjectIntent): string {
  if (proposesPolicy(command)) return `setup-${thread.repository.id}`;
  return isLearning(command) ? `${LATER}${thread.repository.id}` : threadKey(thread);
}

function jobsFor({ before, after, isRevisit = false }: Update): NewJob[] {
  const job = { intentId: after.id };
  const entered = after.state === before?.state ? undefined : after.state;
  if (isOperation(after) && entered === 'approved') {
    const { operation } = after.payload;
    return [{ queue: 'fleet', group: 'sprite' in operation ? `sprite-${operation.sprite}` : 'all', job }];
  }
  if (!hasSubject(after)) return [];
  const group = threadKey(after.payload.thread);
  const hasChanged = !before || !hasSubject(before) || displayedStateOf(before) !== displayedStateOf(after);
  const isOnGitHub = after.payload.target.kind !== 'task';
  const isAnswered = entered === 'running' && before?.state === 'waiting_for_input';
  const needsRun = entered === 'approved' || isAnswered || (isRevisit && awaitsArchive(after));
  const isNewLesson = hasLesson(after) && !hasLesson(before);
  const repository = String(after.payload.thread.repository.id);
  const jobs: (NewJob | false)[] = [
    isOnGitHub && (isRevisit || hasChanged) && { queue: 'reports', group, job: { kind: 'status', ...job } },
    ...deliveryReports(before, after).map((report): NewJob => ({ queue: 'reports', group, job: report })),
    entered === 'awaiting_approval' && isTask(after) && { queue: 'prepare', group, job },
    needsRun && { queue: 'runs', group: runGroupOf(after), job },
    isNewLesson && { queue: 'learning', group: repository, job: { kind: 'capture', ...job } },
  ];
  return jobs.filter((each) => each !== false);
}
