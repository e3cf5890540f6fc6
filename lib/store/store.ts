import type { Redis } from 'ioredis';
import type { Spending } from '../outcome/spending.ts';
import { TranscriptEvent } from '../outcome/transcript.ts';
import { AuditLog } from './audit-log.ts';
import { Calls } from './calls.ts';
import { Catalogue } from './catalogue.ts';
import { connectRedis, type Patience, type RedisAddress } from './connection.ts';
import { type Feed, openFeed } from './feed.ts';
import { Figures } from './figures.ts';
import { Guesses } from './guesses.ts';
import { Keepsakes } from './keepsakes.ts';
import { KEYS, RETENTION_SECONDS } from './keys.ts';
import { Lanes } from './lanes.ts';
import { Ledger } from './ledger.ts';
import { Lessons } from './lessons.ts';
import { OwnPulls } from './own-pulls.ts';
import { Redeliveries } from './redeliveries.ts';
import { Roster } from './roster.ts';
import { RunJournal } from './run-journal.ts';
import { type Budgets, RedisMeter, spendingOf } from './run-meter.ts';
import { Sessions } from './sessions.ts';
import { ShownRecords } from './shown.ts';
import { Stream } from './stream.ts';
import { Tokens } from './tokens.ts';
import { Trials } from './trials.ts';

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
