import type { Redis } from 'ioredis';
import { z } from 'zod';
import { writeIf } from '../redis/atomic.ts';
import { KEYS } from '../redis/keys.ts';
import type { ParseContext } from './dead-letters.ts';
import { commandsToAdd, type JobGroups } from './job-groups.ts';
import { Report } from './jobs.ts';

/** `lane` is the stored name of a group. */
const Postponed = z.object({ lane: z.string(), job: Report });

/** All that is due at some time, in one sorted set. A member is an Intent's id, or a postponed report. */
export class Timers {
  readonly #redis: Redis;
  readonly #jobGroups: JobGroups;

  constructor(redis: Redis, jobGroups: JobGroups) {
    this.#redis = redis;
    this.#jobGroups = jobGroups;
  }

  /** Until then, the report holds up no group. */
  async postpone({ group, job }: { group: string; job: Report }, until: Date): Promise<void> {
    await this.#redis.zadd(KEYS.timers, until.getTime(), JSON.stringify({ lane: group, job }));
  }

  /** Queues the reports that are due, and gives the ids of the Intents that are. Writing an Intent resets its timer. */
  async takeDue(context: ParseContext): Promise<string[]> {
    await this.#migrate();
    const intentIds: string[] = [];
    for (const bytes of await this.#redis.zrangebyscoreBuffer(KEYS.timers, '-inf', context.now().getTime())) {
      if (bytes.toString().startsWith('int_')) intentIds.push(bytes.toString());
      else await this.#queueReport(context, bytes);
    }
    return intentIds;
  }

  /** Two workers may both queue it. A report is safe to repeat. */
  async #queueReport(context: ParseContext, bytes: Buffer): Promise<void> {
    const removal = ['ZREM', KEYS.timers];
    const stored = { queue: 'timers', group: '', bytes, removal };
    const due = await this.#jobGroups.deadLetters.parse(context, Postponed, stored);
    if (!due) return;
    const adding = commandsToAdd({ queue: 'reports', group: due.lane, job: due.job });
    await writeIf(this.#redis, [], [[...removal, bytes.toString()], ...adding]);
    this.#jobGroups.wake('reports', due.lane);
  }

  /** At every look, since a worker that is not upgraded yet may still add to the old set. */
  async #migrate(): Promise<void> {
    if (!(await this.#redis.exists(KEYS.postponed))) return;
    const merge = ['ZUNIONSTORE', KEYS.timers, 2, KEYS.timers, KEYS.postponed, 'AGGREGATE', 'MIN'];
    await writeIf(this.#redis, [], [merge, ['DEL', KEYS.postponed]]);
  }
}
