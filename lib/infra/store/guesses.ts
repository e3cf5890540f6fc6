import { z } from 'zod';
import { sha256 } from '../../util/digest.ts';
import { DAY, PREFIX } from '../redis/keys.ts';
import { Records } from '../redis/records.ts';

const GUESS_LIMITS = {
  windowSeconds: 600,
  perClient: 20,
  /** For all clients together. It changes only the answer to a wrong secret. */
  inAll: 100,
  /** Bounds what strangers can make Redis hold. */
  mostKept: 50_000,
  knownSeconds: 30 * DAY,
};

/** Deciding and counting are one step, so that guesses sent at once cannot overshoot. */
const SCRIPT = `
local own, all, known = KEYS[1], KEYS[2], KEYS[3]
local limits, guess, isRight = cjson.decode(ARGV[1]), ARGV[2], ARGV[3] == 'true'
local function wait(key) return math.max(1, redis.call('TTL', key)) end
local function add(key, member)
  redis.call('SADD', key, member)
  if redis.call('TTL', key) < 0 then redis.call('EXPIRE', key, limits.windowSeconds) end
end

local isSpent = redis.call('SCARD', own) >= limits.perClient
if isRight and (not isSpent or redis.call('EXISTS', known) == 1) then
  redis.call('SET', known, 1, 'EX', limits.knownSeconds)
  return 0
end
if isSpent then return wait(own) end
local inAll = redis.call('SCARD', all)
if inAll < limits.mostKept then
  add(own, guess)
  add(all, redis.sha1hex(own):sub(1, 8) .. guess)
end
return inAll >= limits.inAll and wait(all) or 0`;

/** A secret that a client has shown. */
export interface Guess {
  client: string;
  /** Counted apart from tokens, so that knowing one secret is no help in guessing the other. */
  of?: 'webhook';
  /** A wrong one counts once, however often it is sent: a script with a revoked token is not guessing. */
  secret: string;
  /**
   * Only for a secret that is short enough to be guessed. It fares as a wrong one does if this very client
   * is past its limit, and has not shown it before.
   */
  isRight: boolean;
}

/** The wrong secrets that all web processes have been shown. */
export class Guesses extends Records {
  /** Gives the seconds that the client has to wait, or 0 if it may be told whether it was right. */
  async count({ client, of, secret, isRight }: Guess): Promise<number> {
    const id = sha256(of ? `${of} ${client}` : client);
    const keys = [`${PREFIX}:guesses:${id}`, `${PREFIX}:guesses`, `${PREFIX}:known-client:${id}`];
    // A wrong secret may be a slip away from a right one, so only the start of its hash is kept.
    const guess = sha256(secret).slice(0, 8);
    const values = [JSON.stringify(GUESS_LIMITS), isRight ? '' : guess, String(isRight)];
    return z.int().parse(await this.redis.eval(SCRIPT, keys.length, ...keys, ...values));
  }
}
