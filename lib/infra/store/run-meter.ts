import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { countedUsd, limitReached, type Spending } from '../../domain/outcome/spending.ts';
import { type Meter, modelOf, type Release, type Usage } from '../proxy/meter.ts';
import { type RedisCommand, writeIf } from '../redis/atomic.ts';
import { KEYS, RETENTION_SECONDS } from '../redis/keys.ts';
import { dayOf } from './stats.ts';

export interface Budgets {
  runUsd: number;
  repositoryDailyUsd: number;
  /** Over all repositories. */
  dailyUsd?: number;
}

/** How long what a dead worker set aside stays so. A live one renews it. */
const HOLD_SECONDS = 30;

/** Makes or renews a hold: a field of the day's hash, with its repository, its dollars and its end. */
const HOLD = `
local day, field, repository, usd = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local now = tonumber(redis.call('TIME')[1])
if redis.call('HEXISTS', day, field) == 0 then
  local ours = ARGV[4] - (redis.call('HGET', day, repository) or 0)
  local all = ARGV[5] - (redis.call('HGET', day, 'all') or 0)
  local fields = redis.call('HGETALL', day)
  for index = 1, #fields, 2 do
    local holder, held, ends = string.match(fields[index + 1], '^(%S+) (%S+) (%S+)$')
    if ends and tonumber(ends) < now then
      redis.call('HDEL', day, fields[index])
    elseif ends then
      all = all - held
      if holder == repository then ours = ours - held end
    end
  end
  if ours <= 0 or all <= 0 then return 0 end
end
redis.call('HSET', day, field, repository .. ' ' .. usd .. ' ' .. (now + ${HOLD_SECONDS}))
redis.call('EXPIRE', day, ${RETENTION_SECONDS.dailySpending})
return 1`;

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
    const spending = await this.total();
    const ofRun = limitReached(spending, runUsd) ? 0 : runUsd - countedUsd(spending);
    return Math.min(ofRun, repositoryDailyUsd - Number(byRepository), dailyUsd - Number(byAll));
  }

  async reserve(worstCaseUsd: number): Promise<Release | undefined> {
    const { repositoryDailyUsd, dailyUsd = Number.MAX_SAFE_INTEGER } = this.#budgets;
    const [day, field] = [today(), `hold:${randomUUID()}`];
    const hold = (): Promise<unknown> =>
      this.#redis.eval(HOLD, 1, day, field, this.#repository, worstCaseUsd, repositoryDailyUsd, dailyUsd);
    if (!(await hold())) return undefined;
    // If Redis stays away, recording the request fails too, and that stops the run.
    const renewal = setInterval(() => hold().catch(() => undefined), (HOLD_SECONDS * 1000) / 3).unref();
    return async () => {
      clearInterval(renewal);
      await this.#redis.hdel(day, field);
    };
  }

  async record(usage: Usage): Promise<void> {
    const { costUsd, inputTokens, cachedTokens, outputTokens, unpriced, estimated } = usage;
    const [run, day] = [KEYS.journal(this.#runId), today()];
    const model = modelOf(usage);
    const cost: RedisCommand[] = unpriced
      ? [
          ['HINCRBYFLOAT', run, 'unpriced-usd', costUsd],
          ['HINCRBYFLOAT', run, 'unpriced-tokens', inputTokens + outputTokens],
          ['HSET', run, 'unpriced-model', model],
        ]
      : [
          ['HINCRBYFLOAT', run, 'cost', costUsd],
          ['HINCRBYFLOAT', KEYS.spent, dayOf(new Date()), costUsd],
        ];
    const commands: RedisCommand[] = [
      ...cost,
      ['HINCRBY', run, 'requests', 1],
      ['HINCRBYFLOAT', run, 'input-tokens', inputTokens],
      ['HINCRBYFLOAT', run, 'cached-tokens', cachedTokens],
      ['HINCRBYFLOAT', run, 'output-tokens', outputTokens],
      ['HSET', run, 'model', model],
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
  const fields = [
    ...['cost', 'requests', 'input-tokens', 'cached-tokens', 'output-tokens', 'estimated', 'model'],
    ...['unpriced-model', 'unpriced-tokens', 'unpriced-usd'],
  ];
  const [cost, requests, input, cached, output, estimated, model, unpriced, tokens, counted] =
    await redis.hmget(KEYS.journal(runId), ...fields);
  return {
    costUsd: Number(cost),
    requests: Number(requests),
    inputTokens: Number(input),
    cachedTokens: Number(cached),
    outputTokens: Number(output),
    isEstimated: Boolean(estimated),
    model: model || undefined,
    unpriced: unpriced ? { model: unpriced, tokens: Number(tokens), countedUsd: Number(counted) } : undefined,
  };
}

function today(): string {
  return KEYS.dailySpending(dayOf(new Date()));
}
