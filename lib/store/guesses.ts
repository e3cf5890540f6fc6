import type { Redis } from 'ioredis';
import { z } from 'zod';
import { sha256 } from '../config/digest.ts';
import { DAY, PREFIX } from './keys.ts';

const GUESS_LIMITS = {
  windowSeconds: 600,
  perClient: 20,
  /** For all clients together, since an address or a forwarding header is easy to change. */
  inAll: 100,
  /** For a client that has shown the short token before. It is no part of `inAll`. */
  perKnownClient: 500,
  knownSeconds: 30 * DAY,
};

/** Deciding and counting are one step, so that guesses sent at once cannot overshoot. */
const SCRIPT = `
local own, all, known = KEYS[1], KEYS[2], KEYS[3]
local limits, guess, isRight = cjson.decode(ARGV[1]), ARGV[2], ARGV[3] == 'true'
local isKnown = redis.call('EXISTS', known) == 1
local count = redis.call('SCARD', own)
local function wait(key) return math.max(1, redis.call('TTL', key)) end
local function add(key, member)
  redis.call('SADD', key, member)
  if redis.call('TTL', key) < 0 then redis.call('EXPIRE', key, limits.windowSeconds) end
end

if count >= (isKnown and limits.perKnownClient or limits.perClient) then return wait(own) end
if not isKnown and redis.call('SCARD', all) >= limits.inAll then return wait(all) end
if isRight then
  redis.call('SET', known, 1, 'EX', limits.knownSeconds)
  return 0
end
add(own, guess)
if not isKnown then add(all, guess) end
return count >= limits.perClient and wait(own) or 0`;

export interface Guess {
  client: string;
  /** A wrong one counts once, however often it is sent: a script with a revoked token is not guessing. */
  secret: string;
  /** Only for a secret that is short enough to be guessed. Past the limit, it fares as a wrong one does. */
  isRight: boolean;
}

/** The wrong secrets that all web processes have been shown. */
export class Guesses {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Gives the seconds that the client has to wait, or 0 if it may be told whether it was right. */
  async count({ client, secret, isRight }: Guess): Promise<number> {
    const id = sha256(client);
    const keys = [`${PREFIX}:guesses:${id}`, `${PREFIX}:guesses`, `${PREFIX}:known-client:${id}`];
    // A wrong secret may be a slip away from a right one, so only the start of its hash is kept.
    const guess = sha256(secret).slice(0, 8);
    const values = [JSON.stringify(GUESS_LIMITS), isRight ? '' : guess, String(isRight)];
    return z.int().parse(await this.#redis.eval(SCRIPT, keys.length, ...keys, ...values));
  }
}
