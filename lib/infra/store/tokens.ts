import type { Redis } from 'ioredis';
import { z } from 'zod';
import type { AuditFact } from '../../domain/intent/audit.ts';
import { type Caller, SETTINGS_TOKEN, TOKEN_ROLES, type TokenRole } from '../../domain/intent/callers.ts';
import { sha256 } from '../../util/digest.ts';
import { newTokenSecret } from '../../util/redact/token-secret.ts';
import type { Guard, RedisCommand } from '../redis/atomic.ts';
import { KEYS, PREFIX } from '../redis/keys.ts';
import { parseStored } from '../redis/records.ts';
import type { IntentStore } from './intent-store.ts';
import { Logins } from './logins.ts';

/** The names of those in force, by their digests. */
const DIGESTS = `${PREFIX}:token-digests`;

const Token = z.object({
  name: z.string(),
  role: z.enum(TOKEN_ROLES),
  /** A secret is random and long, so a slow hash would add nothing. */
  digest: z.string(),
  createdAt: z.string(),
  revokedAt: z.string().optional(),
});
export type Token = z.infer<typeof Token>;

type RequestOrigin = Pick<AuditFact, 'actor' | 'timestamp'>;

/** The API's tokens, and the logins that were made with them. */
export class Tokens {
  readonly logins: Logins;
  readonly #redis: Redis;
  readonly #intents: IntentStore;

  constructor(redis: Redis, intents: IntentStore) {
    this.logins = new Logins(redis);
    this.#redis = redis;
    this.#intents = intents;
  }

  /** Gives the secret, or undefined if the name has ever been used. */
  async create(name: string, role: TokenRole, origin: RequestOrigin): Promise<string | undefined> {
    const secret = newTokenSecret();
    const token = { name, role, digest: sha256(secret), createdAt: origin.timestamp };
    const isNew = { read: ['HGET', KEYS.tokens, name.toLowerCase()], is: undefined };
    const commands = [commandToStore(token), ['HSET', DIGESTS, token.digest, name]];
    const fact = { event: 'token-created' as const, ...origin, detail: { name, role } };
    return (await this.#writeAudited(fact, isNew, commands)) ? secret : undefined;
  }

  /** False if it was revoked before. */
  async revoke(token: Token, origin: RequestOrigin): Promise<boolean> {
    const { name, role, digest } = token;
    const isInForce = { read: ['HGET', DIGESTS, digest], is: name };
    const commands = [commandToStore({ ...token, revokedAt: origin.timestamp }), ['HDEL', DIGESTS, digest]];
    return this.#writeAudited(
      { event: 'token-revoked', ...origin, detail: { name, role } },
      isInForce,
      commands,
    );
  }

  async find(name: string): Promise<Token | undefined> {
    return parseStored(Token, await this.#redis.hget(KEYS.tokens, name.toLowerCase()));
  }

  /** Oldest first, with the revoked ones. */
  async list(): Promise<Token[]> {
    const tokens = (await this.#redis.hvals(KEYS.tokens)).map((stored) => Token.parse(JSON.parse(stored)));
    return tokens.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  async isAnyInForce(): Promise<boolean> {
    return (await this.#redis.exists(DIGESTS)) === 1;
  }

  async holderOf(secret: string): Promise<Caller | undefined> {
    const name = await this.#redis.hget(DIGESTS, sha256(secret));
    if (name === null) return undefined;
    const role = await this.roleOf(name);
    return role && { token: name, role };
  }

  /** Undefined for a token that is revoked, or never was. A worker need not have LATHE_API_TOKEN to ask. */
  async roleOf(name: string): Promise<TokenRole | undefined> {
    if (name === SETTINGS_TOKEN) return 'admin';
    const token = await this.find(name);
    return token?.revokedAt ? undefined : token?.role;
  }

  async #writeAudited(fact: AuditFact, guard: Guard, commands: RedisCommand[]): Promise<boolean> {
    const along = { guards: [guard], commands };
    return (await this.#intents.write({ intents: [], jobs: [], audit: [fact], along })) === 'written';
  }
}

function commandToStore(token: Token): RedisCommand {
  return ['HSET', KEYS.tokens, token.name.toLowerCase(), JSON.stringify(token)];
}
