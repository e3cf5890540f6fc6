import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { z } from 'zod';
import { attemptWrite, type Guard, type RedisCommand, writeIf } from '../redis/atomic.ts';
import { KEYS, RETENTION_SECONDS } from '../redis/keys.ts';
import { FairScheduler } from './fair-scheduler.ts';
import { GroupSignals } from './group-signals.ts';
import { JOBS, type Jobs, type OwedJob, type QueueName, Report } from './jobs.ts';
import { Leases } from './leases.ts';

const Entry = z.object({ id: z.string(), job: z.unknown() });
const Postponed = z.object({ lane: z.string(), job: Report });

/** The first job of a group. It stays there until it is finished, so a crash cannot lose it. */
export interface ClaimedJob<Job = unknown> {
  id: string;
  job: Job;
  /** One more than those that have failed. A stop, a crash or a lost lease uses none up. */
  attempt: number;
  /** Fails once another turn at the job has begun. */
  isLatest: Guard;
  /** Finishes the job as part of another write, which then happens at most once. */
  finishing: { guard: Guard; commands: RedisCommand[] };
}

/**
 * Jobs wait in lists of our own, and BullMQ carries only a signal for each list. That gives order within
 * a group, which open-source BullMQ lacks, and lets a job be added in the same write as its cause.
 */
export class JobGroups {
  readonly scheduler: FairScheduler;
  readonly leases: Leases;
  readonly #redis: Redis;
  readonly #groupSignals: Map<string, GroupSignals>;

  constructor(redis: Redis, onError: (error: Error) => void) {
    this.#redis = redis;
    const open = (name: string): GroupSignals => new GroupSignals(name, redis, onError);
    const runs = open('runs');
    this.#groupSignals = new Map(
      Object.keys(JOBS).map((name) => [name, name === 'runs' ? runs : open(name)]),
    );
    this.scheduler = new FairScheduler(redis, runs.queue);
    this.leases = new Leases(redis);
  }

  /** Stores a job, unless one of its identities has been seen before. */
  async addOnce(owed: OwedJob, identities: string[]): Promise<'added' | 'duplicate'> {
    const keys = identities.map(KEYS.seen);
    const guards = keys.map((key) => ({ read: ['GET', key], is: undefined }));
    const marks = keys.map((key) => ['SET', key, 1, 'EX', RETENTION_SECONDS.seen]);
    const length = ['LLEN', KEYS.group(owed.queue, owed.group)];
    const { failed, lastReply } = await attemptWrite(this.#redis, guards, [
      ...marks,
      ...commandsToAdd(owed),
      length,
    ]);
    if (failed) return 'duplicate';
    // Behind another job it needs no signal: `moveOn` sends one.
    if (lastReply === 1) this.#groupSignals.get(owed.queue)?.sendSoon(owed.group);
    return 'added';
  }

  wake(queue: string, group: string): void {
    this.#groupSignals.get(queue)?.send(group);
  }

  /** Sets a report aside, where it holds up no group, until `takeUpPostponed` finds it due. */
  async postpone({ group, job }: { group: string; job: Report }, until: Date): Promise<void> {
    await this.#redis.zadd(KEYS.postponed, until.getTime(), JSON.stringify({ lane: group, job }));
  }

  async takeUpPostponed(now: Date): Promise<void> {
    for (const stored of await this.#redis.zrangebyscore(KEYS.postponed, '-inf', now.getTime())) {
      const { lane: group, job } = Postponed.parse(JSON.parse(stored));
      // Two workers may both add it. A report is safe to repeat.
      const commands = [['ZREM', KEYS.postponed, stored], ...commandsToAdd({ queue: 'reports', group, job })];
      await writeIf(this.#redis, [], commands);
      this.wake('reports', group);
    }
  }

  async sweep(): Promise<void> {
    for (const queue of this.#groupSignals.keys()) {
      for (const group of await this.#redis.smembers(KEYS.busyGroups(queue))) this.wake(queue, group);
    }
  }

  /** The job that `next` would give. Looking at it begins no turn. */
  async peek<Name extends QueueName>(queue: Name, group: string): Promise<Jobs[Name] | undefined> {
    const first = await this.#redis.lindex(KEYS.group(queue, group), 0);
    return first === null ? undefined : JOBS[queue].parse(Entry.parse(JSON.parse(first)).job);
  }

  async next<Name extends QueueName>(
    queue: Name,
    group: string,
  ): Promise<ClaimedJob<Jobs[Name]> | undefined> {
    const key = KEYS.group(queue, group);
    const first = await this.#redis.lindex(key, 0);
    if (first === null) return undefined;
    const { id, job } = Entry.parse(JSON.parse(first));
    const [latest, signature] = [`${id}:turn`, randomUUID()];
    await this.#redis.hset(KEYS.tries, latest, signature);
    return {
      id,
      job: JOBS[queue].parse(job),
      attempt: Number(await this.#redis.hget(KEYS.tries, id)) + 1,
      isLatest: { read: ['HGET', KEYS.tries, latest], is: signature },
      finishing: {
        guard: { read: ['LINDEX', key, 0], is: first },
        commands: [
          ['LPOP', key],
          ['HDEL', KEYS.tries, id, latest],
        ],
      },
    };
  }

  async countFailure({ id, attempt, isLatest }: ClaimedJob): Promise<void> {
    await writeIf(this.#redis, [isLatest], [['HSET', KEYS.tries, id, attempt]]);
  }

  /** Does nothing if it has been finished before. */
  async finish({ finishing }: ClaimedJob): Promise<void> {
    await writeIf(this.#redis, [finishing.guard], finishing.commands);
  }

  /** True if another worker has since begun the job, or finished it. */
  async wasTakenOver({ isLatest, finishing }: ClaimedJob): Promise<boolean> {
    return Boolean(await writeIf(this.#redis, [finishing.guard, isLatest], []));
  }

  /** Wakes the group for its next job, behind the other groups, or marks it idle. */
  async moveOn(queue: QueueName, group: string): Promise<void> {
    const isEmpty = { read: ['LINDEX', KEYS.group(queue, group), 0], is: undefined };
    if (await writeIf(this.#redis, [isEmpty], [['SREM', KEYS.busyGroups(queue), group]]))
      this.wake(queue, group);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#groupSignals.values()].map((each) => each.close()));
  }
}

export function commandsToAdd({ queue, group, job }: OwedJob): RedisCommand[] {
  return [
    ['RPUSH', KEYS.group(queue, group), JSON.stringify({ id: randomUUID(), job })],
    ['SADD', KEYS.busyGroups(queue), group],
  ];
}
