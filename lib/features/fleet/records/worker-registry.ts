import { isDeepStrictEqual } from 'node:util';
import type { Redis } from 'ioredis';
import { type Guard, type RedisCommand, writeIf } from '../../../infra/redis/atomic.ts';
import { GRACE, heartbeatOf, IN_GRACE, PREFIX, PULSE } from '../../../infra/redis/keys.ts';
import { parseStored } from '../../../infra/redis/records.ts';
import type { Feed } from '../../../infra/store/feed.ts';
import { Inboxes } from './inboxes.ts';
import { type Census, SpriteRecord, WorkerRecord } from './worker-records.ts';

const SPRITES = `${PREFIX}:sprites`;
const WORKERS = `${PREFIX}:workers`;

/** A worker that has just started need not wait for itself. */
const BEAT = `
local heartbeat, id, record, ms, isFirst = unpack(ARGV)
redis.call('SET', heartbeat, record, 'PX', ms)
redis.call('SADD', '${WORKERS}', id)
local wasSilent = not redis.call('SET', '${PULSE}', 1, 'PX', math.floor(ms / 2), 'GET')
if wasSilent and (isFirst == 'false' or redis.call('SCARD', '${WORKERS}') > 1) then
  redis.call('SET', '${GRACE}', 1, 'PX', ms)
end`;

/** A Sprite as it was read, and the way to replace it if nobody else has meanwhile. */
export interface SpriteSnapshot {
  sprite: SpriteRecord | undefined;
  /** With nothing, it is deleted. */
  writeToReplace(next: SpriteRecord | undefined, now: Date): { guards: Guard[]; commands: RedisCommand[] };
}

/** The workers and their Sprites, as each worker last observed them. */
export class WorkerRegistry {
  readonly inboxes: Inboxes;
  readonly #redis: Redis;
  readonly #feed: Feed;

  constructor(redis: Redis, feed: Feed) {
    this.inboxes = new Inboxes(redis);
    this.#redis = redis;
    this.#feed = feed;
  }

  /**
   * The worker counts as live for so long. If no worker has been heard for half of that, Redis may have
   * been away, and then the others get as long to come back.
   */
  async beat(worker: WorkerRecord, forMs: number, { isFirst }: { isFirst: boolean }): Promise<void> {
    const { id, isDraining } = worker;
    const before = await this.#worker(id);
    await this.#redis.eval(BEAT, 0, heartbeatOf(id), id, JSON.stringify(worker), forMs, String(isFirst));
    if (before?.isDraining !== isDraining) await this.#feed.add({ kind: 'fleet' });
  }

  async isInGrace(): Promise<boolean> {
    return (await this.#redis.eval(`return ${IN_GRACE}`, 0)) === 1;
  }

  async stopBeating(worker: string): Promise<void> {
    await this.#redis.del(heartbeatOf(worker));
  }

  /** Unless it has come back. */
  async unregister(worker: string): Promise<void> {
    const commands = [['SREM', WORKERS, worker], ...this.#feed.commandsToAdd({ kind: 'fleet' })];
    await writeIf(this.#redis, [{ read: ['GET', heartbeatOf(worker)], is: undefined }], commands);
  }

  /** Includes those that have died and are not removed yet. */
  workerIds(): Promise<string[]> {
    return this.#redis.smembers(WORKERS);
  }

  async liveWorkers(): Promise<WorkerRecord[]> {
    const workers = await Promise.all((await this.workerIds()).sort().map((id) => this.#worker(id)));
    return workers.filter((worker) => worker !== undefined);
  }

  /** In the order of their names. */
  async sprites(): Promise<SpriteRecord[]> {
    const sprites = (await this.#redis.hvals(SPRITES)).map((json) => SpriteRecord.parse(JSON.parse(json)));
    return sprites.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async census(): Promise<Census> {
    const [workers, sprites] = await Promise.all([this.liveWorkers(), this.sprites()]);
    return { workers, sprites };
  }

  async read(name: string): Promise<SpriteSnapshot> {
    const stored = (await this.#redis.hget(SPRITES, name)) ?? undefined;
    const sprite = parseStored(SpriteRecord, stored);
    return {
      sprite,
      writeToReplace: (next, now) => {
        const isNews = !isDeepStrictEqual(substanceOf(sprite), substanceOf(next));
        const stamped = next && isNews ? { ...next, updatedAt: now.toISOString() } : next;
        return {
          guards: [{ read: ['HGET', SPRITES, name], is: stored }],
          commands: [
            stamped ? ['HSET', SPRITES, name, JSON.stringify(stamped)] : ['HDEL', SPRITES, name],
            ...(isNews ? this.#feed.commandsToAdd({ kind: 'sprite', id: name }, { kind: 'fleet' }) : []),
          ],
        };
      },
    };
  }

  /** `change` is asked again if another process got there first. False if it gave back what it was given. */
  async update(
    name: string,
    now: Date,
    change: (sprite: SpriteRecord | undefined) => SpriteRecord | undefined,
  ): Promise<boolean> {
    for (;;) {
      const { sprite, writeToReplace } = await this.read(name);
      const next = change(sprite);
      if (next === sprite) return false;
      const { guards, commands } = writeToReplace(next, now);
      if (!(await writeIf(this.#redis, guards, commands))) return true;
    }
  }

  async #worker(id: string): Promise<WorkerRecord | undefined> {
    return parseStored(WorkerRecord, await this.#redis.get(heartbeatOf(id)));
  }
}

/** As stored, and without the time at which it was last looked at. */
function substanceOf(sprite: SpriteRecord | undefined): unknown {
  return sprite && JSON.parse(JSON.stringify({ ...sprite, observedAt: undefined }));
}
