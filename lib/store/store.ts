import type { Redis } from 'ioredis';
import type { Spending } from '../outcome/spending.ts';
import { connectRedis, type RedisAddress } from './connection.ts';
import { Keepsakes } from './keepsakes.ts';
import { Lanes } from './lanes.ts';
import { Ledger } from './ledger.ts';
import { RunJournal } from './run-journal.ts';
import { type Budgets, RedisMeter, spendingOf } from './run-meter.ts';
import { ShownRecords } from './shown.ts';

/** All the state that Lathe's processes share. */
export interface Store {
  redis: Redis;
  lanes: Lanes;
  ledger: Ledger;
  shown: ShownRecords;
  journal(run: { id: string; leg: number }): RunJournal;
  keepsakes: Keepsakes;
  meter(run: { id: string; repositoryId: number }, budgets: Budgets): RedisMeter;
  spending(runId: string): Promise<Spending>;
  isReachable(): Promise<boolean>;
  close(): Promise<void>;
}

export async function openStore(
  address: RedisAddress,
  patience: 'fail-fast' | 'wait',
  onError: (error: Error) => void,
): Promise<Store> {
  const redis = await connectRedis(address, patience, onError);
  const lanes = new Lanes(redis, onError);
  return {
    redis,
    lanes,
    ledger: new Ledger(redis, lanes),
    shown: new ShownRecords(redis),
    journal: (run) => new RunJournal(redis, run),
    keepsakes: new Keepsakes(redis),
    meter: (run, budgets) => new RedisMeter(redis, run, budgets),
    spending: (runId) => spendingOf(redis, runId),
    isReachable: () => redis.ping().then(Boolean, () => false),
    async close(): Promise<void> {
      await lanes.close();
      redis.disconnect();
    },
  };
}
