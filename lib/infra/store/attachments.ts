import type { Redis } from 'ioredis';
import { KEYS, RETENTION_SECONDS } from '../redis/keys.ts';

export interface Conversation {
  conversation: Buffer;
  headSha: string;
}

/** What Lathe keeps from one request to a later step or request, outside the ledger. */
export class Attachments {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async conversation(thread: string, cli: string): Promise<Conversation | undefined> {
    const { conversation, headSha } = await this.#redis.hgetallBuffer(KEYS.conversation(thread, cli));
    return conversation && headSha && { conversation, headSha: headSha.toString() };
  }

  async keepConversation(thread: string, cli: string, latest: Conversation): Promise<void> {
    const key = KEYS.conversation(thread, cli);
    await this.#redis.multi().hset(key, latest).expire(key, RETENTION_SECONDS.conversation).exec();
  }

  images(intentId: string): Promise<Record<string, Buffer>> {
    return this.#redis.hgetallBuffer(KEYS.images(intentId));
  }

  /** Before the Intent is stored, so that it never lacks them. `waitHours` is how long it may wait. */
  async keepImages(intentId: string, images: Record<string, Buffer>, waitHours: number): Promise<void> {
    if (Object.keys(images).length === 0) return;
    const key = KEYS.images(intentId);
    await this.#redis
      .multi()
      .hset(key, images)
      .expire(key, Math.ceil(waitHours * 3600) + RETENTION_SECONDS.journal)
      .exec();
  }

  contextFiles(intentId: string): Promise<Record<string, string>> {
    return this.#redis.hgetall(KEYS.contextFiles(intentId));
  }

  /** Before the Intent is stored, as its images are. */
  async keepContextFiles(intentId: string, contextFiles: Record<string, string>): Promise<void> {
    if (Object.keys(contextFiles).length === 0) return;
    const key = KEYS.contextFiles(intentId);
    await this.#redis.multi().hset(key, contextFiles).expire(key, RETENTION_SECONDS.journal).exec();
  }

  /** Whether a repository, with these settings, has passed the checks that come before its first paid run. */
  async isReady(checked: string): Promise<boolean> {
    return Boolean(await this.#redis.sismember(KEYS.readyRepositories, checked));
  }

  async markReady(checked: string): Promise<void> {
    await this.#redis.sadd(KEYS.readyRepositories, checked);
  }
}
