import { type Thread, threadKey } from '../../domain/intent/intent.ts';
import { PREFIX } from '../redis/keys.ts';
import { Records } from '../redis/records.ts';

const askersKey = (pull: Thread): string => `${PREFIX}:askers:${threadKey(pull)}`;
const dismissedKey = (pull: Thread): string => `${PREFIX}:dismissed:${threadKey(pull)}`;

/** What neither GitHub nor an Intent's thread tells of a pull request that Lathe opened. */
export class OwnPulls extends Records {
  /** For a pull request of skills or settings, whose branch does not lead back to the request. */
  async noteAskers(pull: Thread, logins: string[]): Promise<void> {
    await this.redis.sadd(askersKey(pull), logins);
  }

  askers(pull: Thread): Promise<string[]> {
    return this.redis.smembers(askersKey(pull));
  }

  async noteDismissed(pull: Thread, reviewId: number): Promise<void> {
    await this.redis.sadd(dismissedKey(pull), reviewId);
  }

  async forgetDismissed(pull: Thread, reviewId: number): Promise<void> {
    await this.redis.srem(dismissedKey(pull), reviewId);
  }

  /** The ids of the approvals that Lathe itself has dismissed. */
  async dismissed(pull: Thread): Promise<number[]> {
    return (await this.redis.smembers(dismissedKey(pull))).map(Number);
  }
}
