import type { Redis } from 'ioredis';
import type { Spending } from '../domain/outcome/spending.ts';
import { TranscriptEvent } from '../domain/outcome/transcript.ts';
import { Trials } from '../features/eval/records/trials.ts';
import { Sessions } from '../features/fleet/records/sessions.ts';
import { Roster } from '../features/fleet/records/worker-registry.ts';
import { Lessons } from '../features/skills/records/lessons.ts';
import { Calls } from '../infra/queue/calls.ts';
import { Lanes } from '../infra/queue/job-groups.ts';
import { connectRedis, type Patience, type RedisAddress } from '../infra/redis/connection.ts';
import { KEYS, RETENTION_SECONDS } from '../infra/redis/keys.ts';
import { Stream } from '../infra/redis/stream.ts';
import { Keepsakes } from '../infra/store/attachments.ts';
import { AuditLog } from '../infra/store/audit-log.ts';
import { type Feed, openFeed } from '../infra/store/feed.ts';
import { Guesses } from '../infra/store/guesses.ts';
import { Catalogue } from '../infra/store/intent-index.ts';
import { Ledger } from '../infra/store/intent-store.ts';
import { OwnPulls } from '../infra/store/own-pulls.ts';
import { Redeliveries } from '../infra/store/redeliveries.ts';
import { RunJournal } from '../infra/store/run-journal.ts';
import { type Budgets, RedisMeter, spendingOf } from '../infra/store/run-meter.ts';
import { ShownRecords } from '../infra/store/shown.ts';
import { Figures } from '../infra/store/stats.ts';
import { Tokens } from '../infra/store/tokens.ts';

/** All the state that Lathe's processes share. */
export interface Store {
  redis: Redis;
  lanes: Lanes;
  ledger: Ledger;
  auditLog: AuditLog;
  catalogue: Catalogue;
  figures: Figures;
  calls: Calls;
  feed: Feed;
  tokens: Tokens;
  guesses: Guesses;
  roster: Roster;
  sessions: Sessions;
  shown: ShownRecords;
  ownPulls: OwnPulls;
  redeliveries: Redeliveries;
  journal(run: { id: string; leg: number }): RunJournal;
  transcript(runId: string): Stream<TranscriptEvent>;
  keepsakes: Keepsakes;
  lessons: Lessons;
  trials: Trials;
  meter(run: { id: string; repositoryId: number }, budgets: Budgets): RedisMeter;
  spending(runId: string): Promise<Spending>;
  isReachable(): Promise<boolean>;
  close(): Promise<void>;
}

export async function openStore(
  address: RedisAddress,
  patience: Patience,
  onError: (error: Error) => void,
): Promise<Store> {
  const redis = await connectRedis(address, patience, onError);
  const lanes = new Lanes(redis, onError);
  const feed = openFeed(redis);
  const ledger = new Ledger(redis, lanes, feed);
  return {
    redis,
    lanes,
    ledger,
    auditLog: new AuditLog(redis),
    catalogue: new Catalogue(redis),
    figures: new Figures(redis),
    calls: new Calls(redis, lanes),
    feed,
    tokens: new Tokens(redis, ledger),
    guesses: new Guesses(redis),
    roster: new Roster(redis, feed),
    sessions: new Sessions(redis, feed),
    shown: new ShownRecords(redis),
    ownPulls: new OwnPulls(redis),
    redeliveries: new Redeliveries(redis),
    journal: (run) => new RunJournal(redis, run),
    transcript: (runId) =>
      new Stream(redis, {
        key: KEYS.transcript(runId),
        schema: TranscriptEvent,
        maxLength: 2000,
        keptSeconds: RETENTION_SECONDS.journal,
      }),
    keepsakes: new Keepsakes(redis),
    lessons: new Lessons(redis),
    trials: new Trials(redis),
    meter: (run, budgets) => new RedisMeter(redis, run, budgets),
    spending: (runId) => spendingOf(redis, runId),
    isReachable: () => redis.ping().then(Boolean, () => false),
    async close(): Promise<void> {
      await lanes.close();
      redis.disconnect();
    },
  };
}
