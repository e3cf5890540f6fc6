import type { Redis } from 'ioredis';
import type { Spending } from '../outcome/spending.ts';
import type { Meter, Usage } from '../proxy/meter.ts';
import { type RedisCommand, writeIf } from './atomic.ts';
import { KEYS, RETENTION_SECONDS } from './keys.ts';

export interface Budgets {
  runUsd: number;
  repositoryDailyUsd: number;
  /** Over all repositories. */
  dailyUsd?: number;
}

/** Counts in Redis, so a run that starts again, and runs on other workers, spend from the same budgets. */
export class RedisMeter implements Meter {
  readonly #redis: Redis;
  readonly #runId: string;
  readonly #repository: string;
  readonly #budgets: Budgets;

  constructor(redis: Redis, run: { id: string; repositoryId: number }, budgets: Budgets) {
    this.#redis = redis;
    this.#runId = run.id;
    this.#repository = String(run.repositoryId);
    this.#budgets = budgets;
  }

  async remainingUsd(): Promise<number> {
    const { runUsd, repositoryDailyUsd, dailyUsd = Infinity } = this.#budgets;
    const [byRepository, byAll] = await this.#redis.hmget(today(), this.#repository, 'all');
    const { costUsd } = await this.total();
    return Math.min(runUsd - costUsd, repositoryDailyUsd - Number(byRepository), dailyUsd - Number(byAll));
  }

  async record({ costUsd, inputTokens, outputTokens, estimated, model }: Usage): Promise<void> {
    const [run, day] = [KEYS.journal(this.#runId), today()];
    const commands: RedisCommand[] = [
      ['HINCRBYFLOAT', run, 'cost', costUsd],
      ['HINCRBYFLOAT', run, 'input-tokens', inputTokens],
      ['HINCRBYFLOAT', run, 'output-tokens', outputTokens],
      // The agent names the model, so the name is not trusted to be short or harmless.
      ['HSET', run, 'model', model.replace(/[^\w.:/@[\]-]/g, '').slice(0, 100)],
      ...(estimated ? [['HSET', run, 'estimated', 1]] : []),
      ['HINCRBYFLOAT', day, this.#repository, costUsd],
      ['HINCRBYFLOAT', day, 'all', costUsd],
      ['EXPIRE', day, RETENTION_SECONDS.dailySpending],
    ];
    await writeIf(this.#redis, [], commands);
  }

  total(): Promise<Spending> {
    return spendingOf(this.#redis, this.#runId);
  }
}

export async function spendingOf(redis: Redis, runId: string): Promise<Spending> {
  const fields = ['cost', 'input-tokens', 'output-tokens', 'estimated', 'model'];
  const [cost, input, output, estimated, model] = await redis.hmget(KEYS.journal(runId), ...fields);
  return {
    costUsd: Number(cost),
    inputTokens: Number(input),
    outputTokens: Number(output),
    isEstimated: Boolean(estimated),
    model: model || undefined,
  };
}

function today(): string {
  return KEYS.dailySpending(new Date().toISOString().slice(0, 10));
}
