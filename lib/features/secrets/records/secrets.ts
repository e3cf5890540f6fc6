import type { Redis } from 'ioredis';
import { z } from 'zod';
import type { AuditFact } from '../../../domain/intent/audit.ts';
import { repositoryName } from '../../../domain/intent/intent.ts';
import { Thread } from '../../../domain/intent/payload.ts';
import type { Guard, RedisCommand } from '../../../infra/redis/atomic.ts';
import { PREFIX } from '../../../infra/redis/keys.ts';
import type { IntentStore } from '../../../infra/store/intent-store.ts';
import { type Binding, decrypt, encrypt } from '../cipher.ts';

/** The ids of the repositories that have ever had one. */
const HOLDERS = `${PREFIX}:secrets`;
const keyOf = (repositoryId: number): string => `${HOLDERS}:${repositoryId}`;

const Stored = z.object({
  /** With the name that it had then. */
  repository: Thread.shape.repository,
  ownerId: z.number(),
  encrypted: z.string(),
  setAt: z.string(),
  setBy: z.string(),
});

export interface StoredSecret extends z.infer<typeof Stored> {
  name: string;
}

type Origin = Pick<AuditFact, 'actor' | 'timestamp'>;

/** Undefined if none of the keys fits. */
export function decrypted(secret: StoredSecret, keys: Buffer[]): string | undefined {
  return decrypt(keys, bindingOf(secret), secret.encrypted);
}

/** The repositories' credentials for setup. No value is ever sent to Redis as it is. */
export class Secrets {
  readonly #redis: Redis;
  readonly #intents: IntentStore;

  constructor(redis: Redis, intents: IntentStore) {
    this.#redis = redis;
    this.#intents = intents;
  }

  /** By name. */
  async of(repositoryId: number): Promise<StoredSecret[]> {
    const fields = Object.entries(await this.#redis.hgetall(keyOf(repositoryId)));
    return fields
      .map(([name, json]) => ({ ...Stored.parse(JSON.parse(json)), name }))
      .map((secret) => ({ ...secret, repository: { ...secret.repository, id: repositoryId } }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** A list for each repository that has any. */
  async all(): Promise<StoredSecret[][]> {
    const ids = await this.#redis.smembers(HOLDERS);
    const lists = await Promise.all(ids.map((id) => this.of(Number(id))));
    return lists.filter((list) => list.length > 0);
  }

  async set(
    place: Pick<StoredSecret, 'repository' | 'ownerId' | 'name'>,
    { value, key }: { value: string; key: Buffer },
    origin: Origin,
  ): Promise<void> {
    const encrypted = encrypt(key, bindingOf(place), value);
    const secret = { ...place, encrypted, setAt: origin.timestamp, setBy: origin.actor };
    const commands = [commandToStore(secret), ['SADD', HOLDERS, place.repository.id]];
    await this.#write(factOf('secret-set', secret, origin), [], commands);
  }

  /** Does nothing if it was set or removed meanwhile. */
  async encryptAgain(
    secret: StoredSecret,
    { value, key }: { value: string; key: Buffer },
    origin: Origin,
  ): Promise<void> {
    const isUnchanged = { read: ['HGET', keyOf(secret.repository.id), secret.name], is: jsonOf(secret) };
    const command = commandToStore({ ...secret, encrypted: encrypt(key, bindingOf(secret), value) });
    await this.#write(factOf('secret-rekeyed', secret, origin), [isUnchanged], [command]);
  }

  async remove(secret: StoredSecret, origin: Origin): Promise<void> {
    const command = ['HDEL', keyOf(secret.repository.id), secret.name];
    await this.#write(factOf('secret-removed', secret, origin), [], [command]);
  }

  async #write(fact: AuditFact, guards: Guard[], commands: RedisCommand[]): Promise<void> {
    await this.#intents.write({ intents: [], jobs: [], audit: [fact], along: { guards, commands } });
  }
}

function bindingOf({
  repository,
  ownerId,
  name,
}: Omit<Binding, 'repositoryId'> & Pick<StoredSecret, 'repository'>): Binding {
  return { repositoryId: repository.id, ownerId, name };
}

/** Parsed, so that its fields are always in the same order. */
function jsonOf(secret: StoredSecret): string {
  return JSON.stringify(Stored.parse(secret));
}

function commandToStore(secret: StoredSecret): RedisCommand {
  return ['HSET', keyOf(secret.repository.id), secret.name, jsonOf(secret)];
}

function factOf(event: AuditFact['event'], { repository, name }: StoredSecret, origin: Origin): AuditFact {
  return { event, ...origin, repository: repositoryName(repository), detail: { name } };
}
